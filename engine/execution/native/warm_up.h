#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/execution/native/looper.h"

namespace beagle {

/// Takes what a harness sets up on first use out of its runs. It learns the inputs that trigger such work. A
/// looper runs them and then becomes the server of all further loopers; if it cannot be copied, each looper
/// runs them. Fresh processes stay cold, so that they do what the program does alone.
///
/// Every method that runs something overwrites the channel's batch.
class WarmUp {
 public:
  WarmUp(Target& target, Looper& looper) : target_{target}, looper_{looper} {}

  /// What every looper has run before its first input.
  [[nodiscard]] const std::vector<Bytes>& inputs() const { return inputs_; }
  /// How long they took.
  [[nodiscard]] std::chrono::nanoseconds time() const { return time_; }
  /// Whether a new looper is warm from its birth.
  [[nodiscard]] bool is_inherited() const { return inherited() == inputs_.size(); }
  /// Until some input has had a trial to its end, or a few have failed to.
  [[nodiscard]] bool wants_first_trial() const { return !reference_ && trials_ < kMostFirstTrials; }

  /// Call before using a looper that is not alive.
  void prepare_looper();

  /// Runs `input` again and again in a new looper, learns it if only the first run does extra work, and
  /// leaves no looper alive. Gives the first two runs, as far as they ended normally, until the next call.
  std::span<const RunResult> try_out(ByteView input, std::chrono::nanoseconds timeout);

 private:
  static constexpr std::uint64_t kMostFirstTrials = 3;

  /// The first input that was tried, and its path in a warm process.
  struct Reference {
    Bytes input;
    std::uint32_t path_hash;
  };

  [[nodiscard]] std::size_t inherited() const { return generation_ == target_.generation() ? inherited_ : 0; }
  /// Runs `input` in single_. Gives false unless it ends normally and the looper can go on.
  [[nodiscard]] bool step(ByteView input, std::chrono::nanoseconds timeout);
  /// The same, and keeps the result in trial_.
  [[nodiscard]] bool step_in_trial(ByteView input, std::chrono::nanoseconds timeout);
  /// Needs two runs in trial_ that differ.
  [[nodiscard]] bool has_settled(ByteView input, std::chrono::nanoseconds timeout);

  Target& target_;
  Looper& looper_;
  std::vector<Bytes> inputs_;
  std::chrono::nanoseconds time_{};
  std::optional<Reference> reference_;
  std::uint64_t trials_ = 0;
  /// How many of inputs_ the loopers' server has run, in that generation of the target.
  std::size_t inherited_ = 0;
  std::uint64_t generation_ = 0;
  bool can_be_copied_ = true;
  bool learning_ = true;
  Batch trial_;
  Batch single_;
};

}  // namespace beagle
