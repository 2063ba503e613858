#pragma once

#include <string>

#include "engine/execution/executor.h"
#include "engine/observer.h"

namespace beagle {

/// For --network: runs the server once, tells the user where it listens, and gives the name of the socket to
/// fuzz. Throws a UserError that says why, if there is none or its sockets cannot be emulated.
[[nodiscard]] std::string find_socket_to_fuzz(const TargetOptions& target, CampaignObserver& observer);

}  // namespace beagle
