#pragma once

#include <cstdint>

namespace beagle::runtime {

/// Greets the fuzzer with `traits`, those of wire::kHello, and forks whenever it asks. Returns only in the
/// children: true in a looper, false in a process for one input. A server calls `before_fork` each time.
bool serve_forks(std::uint32_t traits, bool with_loopers, void (*before_fork)() = nullptr);

/// Makes a looper the server of all further loopers: see wire::Task::kServe. Returns only in those.
void serve_loopers();

}  // namespace beagle::runtime
