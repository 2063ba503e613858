#include "engine/mutation/tokens.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "engine/mutation/words.h"

namespace beagle {
namespace {

constexpr std::uint32_t kMaxLearnt = 500;
constexpr std::size_t kBestLearnt = 50;

bool equal_ignoring_case(ByteView a, ByteView b) {
  return std::ranges::equal(a, b, [](int x, int y) { return std::tolower(x) == std::tolower(y); });
}

bool is_interesting_value(ByteView bytes) {
  if (bytes.size() != 4) return false;
  const auto word = load_word<std::uint32_t>(bytes.data());
  return std::ranges::any_of(kInterestingValues,
                             [&](std::uint32_t value) { return word == value || word == swap_bytes(value); });
}

}  // namespace

Tokens::Tokens(std::vector<Bytes> user) : user_{std::move(user)} {
  std::sort(user_.begin(), user_.end(), [](const Bytes& a, const Bytes& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  user_.erase(std::unique(user_.begin(), user_.end()), user_.end());
}

std::span<const Tokens::Learnt> Tokens::best_learnt() const {
  return learnt().first(std::min(learnt_.size(), kBestLearnt));
}

bool Tokens::worth_learning(ByteView candidate) const {
  if (candidate.size() < kMinLearntSize || candidate.size() > kMaxLearntSize) return false;
  if (std::ranges::all_of(candidate, [&](std::uint8_t byte) { return byte == candidate[0]; })) return false;
  return !is_interesting_value(candidate) && std::ranges::none_of(user_, [&](const Bytes& token) {
    return equal_ignoring_case(token, candidate);
  });
}

void Tokens::learn(ByteView candidate, Rng& rng) {
  if (!worth_learning(candidate)) return;
  const auto known = std::ranges::find_if(
      learnt_, [&](const Learnt& token) { return equal_ignoring_case(token.bytes, candidate); });
  if (known != learnt_.end()) {
    ++known->hits;
  } else {
    const bool full = learnt_.size() == kMaxLearnt;
    Learnt& place = full ? learnt_[kMaxLearnt / 2 + rng.below(kMaxLearnt / 2)] : learnt_.emplace_back();
    place = {.bytes = Bytes(candidate.begin(), candidate.end())};
  }
  std::stable_sort(learnt_.begin(), learnt_.end(),
                   [](const Learnt& a, const Learnt& b) { return a.hits > b.hits; });
  std::stable_sort(learnt_.begin(), learnt_.begin() + std::ssize(best_learnt()),
                   [](const Learnt& a, const Learnt& b) { return a.bytes.size() < b.bytes.size(); });
}

void Tokens::set_program_tokens(std::vector<Bytes> tokens) {
  program_ = std::move(tokens);
  const auto numbers = std::stable_partition(program_.begin(), program_.end(), [](const Bytes& token) {
    return std::ranges::all_of(token, [](int byte) { return byte >= ' ' && byte <= '~'; });
  });
  program_words_ = static_cast<std::size_t>(numbers - program_.begin());
}

ByteView Tokens::pick(Rng& rng) const {
  if (!program_.empty() && rng.below(1U + !user_.empty() + !learnt_.empty()) == 0) {
    // A few switches can hold more numbers than a program has keywords.
    const std::size_t among = program_words_ > 0 && rng.coin() ? program_words_ : program_.size();
    return program_[rng.below(static_cast<std::uint32_t>(among))];
  }
  if (learnt_.empty() || (!user_.empty() && rng.coin())) {
    return user_[rng.below(static_cast<std::uint32_t>(user_.size()))];
  }
  return learnt_[rng.below(static_cast<std::uint32_t>(learnt_.size()))].bytes;
}

void Tokens::save(StateWriter& out) const {
  out.put<std::uint64_t>(learnt_.size());
  for (const Learnt& token : learnt_) {
    out.put_list(token.bytes);
    out.put(token.hits);
  }
}

void Tokens::load(StateReader& in) {
  const auto count = in.get<std::uint64_t>();
  StateReader::require(count <= kMaxLearnt);
  std::vector<Learnt> learnt(count);
  for (Learnt& token : learnt) {
    token.bytes = in.get_list<std::uint8_t>();
    in.get(token.hits);
    StateReader::require(token.bytes.size() >= kMinLearntSize && token.bytes.size() <= kMaxLearntSize);
  }
  learnt_ = std::move(learnt);
}

}  // namespace beagle
