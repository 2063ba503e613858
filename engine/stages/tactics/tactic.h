#pragma once

#include <memory>

#include "engine/mutation/operators.h"
#include "engine/stages/stage.h"

namespace beagle {

/// Another way to fuzz, which gets turns while edges are slow to come. Its inputs are its own, in memory.
/// Only what is new by the campaign's usual measure joins the queue.
class Tactic {
 public:
  Tactic(Visit& visit, std::string_view name);
  virtual ~Tactic() = default;

  /// Gives false if the target does not allow it.
  [[nodiscard]] virtual bool begin_turn() { return true; }
  /// Runs one batch.
  virtual void step() = 0;
  virtual void end_turn() {}
  /// How many times longer its runs take than their work says.
  [[nodiscard]] virtual std::uint32_t slowness() const { return 1; }

 protected:
  static constexpr std::uint32_t kMutantsPerStep = 256;
  /// Of its own inputs.
  static constexpr std::size_t kMaxBytes = 64U << 20;

  struct Specimen {
    Bytes bytes;
    /// The entry that it descends from, and that its finds are put down to.
    SeedId root = 0;
    /// Where it differs from its parent.
    std::optional<std::uint32_t> hot_spot{};
  };

  [[nodiscard]] const Entry& random_favourite() const;
  /// An index below `count`, as likely among the last two as among the two before, the four before those...
  [[nodiscard]] std::size_t recent_index(std::size_t count) const;

  /// Each starts a visit, and fills its batch.
  void prepare_copy(const Entry& entry);
  void prepare_mutants(const Specimen& parent, std::uint32_t count, ByteView donor);
  /// From that batch.
  [[nodiscard]] Specimen child_of(const Specimen& parent, std::size_t index) const;

  Visit& visit_;

 private:
  void start(SeedId root);

  const Operation operation_;
  const std::span<const Operator> operators_;
};

[[nodiscard]] std::unique_ptr<Tactic> data_tactic(Visit& visit);
[[nodiscard]] std::unique_ptr<Tactic> restart_tactic(Visit& visit);
[[nodiscard]] std::unique_ptr<Tactic> growth_tactic(Visit& visit);

}  // namespace beagle
