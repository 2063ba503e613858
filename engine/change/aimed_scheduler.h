#pragma once

#include <memory>

#include "engine/change/aim.h"
#include "schedulers/seed_scheduler.h"

namespace beagle {

/// Gives most visits to the entries that come nearest to each goal of `aim`, and the rest to those that
/// `usual` selects, whose name and state it keeps.
[[nodiscard]] std::unique_ptr<SeedScheduler> aimed(std::unique_ptr<SeedScheduler> usual,
                                                   std::shared_ptr<const Aim> aim);

}  // namespace beagle
