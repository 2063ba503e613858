#pragma once

namespace beagle {

/// From now on SIGINT, SIGTERM and SIGHUP only set stop_requested(), and a closed pipe only fails the write.
void catch_stop_signals();
[[nodiscard]] bool stop_requested();

/// From now on each SIGUSR1 makes take_skip_signal() true once.
void catch_skip_signal();
[[nodiscard]] bool take_skip_signal();

}  // namespace beagle
