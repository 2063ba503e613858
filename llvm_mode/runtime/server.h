#pragma once

namespace beagle::runtime {

/// Whether this process runs batches through __AFL_LOOP, and not one input.
bool is_persistent_worker();

}  // namespace beagle::runtime
