#pragma once

// Time stands still. The client acts only when the whole server is idle, and a sleep or a timeout ends only
// then too.

#include <cstdint>

#include "llvm_mode/network/endpoints.h"

namespace beagle::network {

/// Guards all of the library's state.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();
};

enum class Patience : std::uint8_t { kNone, kSleep, kTimeout, kForever };

/// Waits until `ready(context)`, and gives false if its patience ends first. It may end the process. Needs
/// the Lock, which it lets go of meanwhile.
bool wait_until(bool (*ready)(void*), void* context, Patience patience);

template <typename Ready>
bool wait_until(Ready ready, Patience patience) {
  return wait_until([](void* context) { return (*static_cast<Ready*>(context))(); }, &ready, patience);
}

/// Something has arrived for `endpoint`.
void announce(Endpoint& endpoint);

}  // namespace beagle::network
