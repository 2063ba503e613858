#pragma once

#include <cstdint>
#include <optional>

#include "base/rng.h"
#include "schedulers/queue_observer.h"

namespace beagle {

/// Decides which queue entry to mutate next.
class SeedScheduler : public QueueObserver {
 public:
  /// Once, before anything else.
  virtual void init(Rng& /*rng*/) {}

  /// One of the seeds reported so far; needs at least one. Random skips have been applied already.
  [[nodiscard]] virtual SeedId select(Rng& rng) = 0;

  /// Another seed, of two bytes or more, to splice `seed` with. Nothing counts as a failed attempt.
  [[nodiscard]] virtual std::optional<SeedId> select_partner(SeedId seed, Rng& rng) = 0;

  /// The pass over the queue that the last select() belongs to, from 1.
  [[nodiscard]] virtual std::uint64_t cycle() const = 0;
};

}  // namespace beagle
