#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/rng.h"
#include "base/state.h"
#include "engine/mutation/operands.h"
#include "engine/mutation/vocabulary.h"

namespace beagle {

/// The words that mutations write into inputs: the user's, the constants that the program compares with, and
/// those learnt from its behaviour.
class Tokens {
 public:
  struct Learnt {
    Bytes bytes;
    /// How often it was learnt again.
    std::uint32_t hits = 0;
  };

  static constexpr std::size_t kMinLearntSize = 3;
  static constexpr std::size_t kMaxLearntSize = 32;

  explicit Tokens(std::vector<Bytes> user = {});

  /// Distinct, shortest first.
  [[nodiscard]] std::span<const Bytes> user() const { return user_; }
  [[nodiscard]] std::span<const Learnt> learnt() const { return learnt_; }
  /// The learnt tokens that the deterministic stage tries: the most often seen, shortest first.
  [[nodiscard]] std::span<const Learnt> best_learnt() const;
  [[nodiscard]] std::size_t size() const { return user_.size() + program_.size() + learnt_.size(); }
  [[nodiscard]] Operands& operands() { return operands_; }
  [[nodiscard]] const Operands& operands() const { return operands_; }
  [[nodiscard]] Vocabulary& vocabulary() { return vocabulary_; }
  [[nodiscard]] const Vocabulary& vocabulary() const { return vocabulary_; }

  /// None is empty.
  void set_program_tokens(std::vector<Bytes> tokens);

  /// Keeps `candidate` unless it is of the wrong size or something that mutations write anyway.
  void learn(ByteView candidate, Rng& rng);

  /// From each of the three lists with equal chance. Needs size() > 0.
  [[nodiscard]] ByteView pick(Rng& rng) const;

  /// The learnt tokens only.
  void save(StateWriter& out) const;
  void load(StateReader& in);

 private:
  [[nodiscard]] bool worth_learning(ByteView candidate) const;

  std::vector<Bytes> user_;
  /// The first `program_words_` are text.
  std::vector<Bytes> program_;
  std::size_t program_words_ = 0;
  std::vector<Learnt> learnt_;
  Operands operands_;
  Vocabulary vocabulary_;
};

}  // namespace beagle
