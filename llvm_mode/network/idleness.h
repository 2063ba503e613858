#pragma once

namespace beagle::network {

/// Gives the server's other threads and its children some time. Gives false if they all wait. If a child has
/// crashed, this process dies of the same signal.
[[nodiscard]] bool let_others_run();

/// After a fork: with the child's id in the parent, and with 0 in the child.
void note_fork(long child);

}  // namespace beagle::network
