#pragma once

namespace beagle::runtime {

/// Whether this process runs batches through __AFL_LOOP, and not one input.
bool is_persistent_worker();

/// Carries out wire::Task::kServe. Returns only in new workers.
void become_worker_server();

}  // namespace beagle::runtime
