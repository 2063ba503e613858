#pragma once

#include <cstdint>

namespace beagle::runtime {

/// Greets the fuzzer with `traits`, those of wire::kHello, and forks whenever it asks. Returns only in the
/// children: true in a worker, false in a process for one input. A server calls `before_fork` each time.
bool serve_forks(std::uint32_t traits, bool with_workers, void (*before_fork)() = nullptr);

/// Makes a worker the server of all further workers: see wire::Task::kServe. Returns only in those.
void serve_workers();

}  // namespace beagle::runtime
