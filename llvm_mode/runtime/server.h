#pragma once

namespace beagle::runtime {

/// Whether this process runs batches through __AFL_LOOP, and not one input.
bool is_persistent_looper();

/// Carries out wire::Task::kServe. Returns only in new loopers.
void become_looper_server();

}  // namespace beagle::runtime
