#include "engine/bugs/minimise.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "engine/execution/heads.h"
#include "engine/mutation/messages.h"

namespace beagle {
namespace {

constexpr std::uint8_t kFiller = '0';
/// In an input this short, every block of a few bytes is tried: records seldom start at round offsets.
constexpr std::size_t kShortInput = 64;
constexpr std::size_t kLongestOddBlock = 6;

/// In an input this long, a step that has been tried everywhere is not repeated until the input gets shorter.
/// It would take thousands of runs, and seldom gains anything.
constexpr std::size_t kLongInput = 1024;
/// Blocks of this length or more are few enough to be tried again in any case.
constexpr std::size_t kCoarseBlock = 16;

class Minimiser {
 public:
  Minimiser(ByteView input, const std::function<bool(ByteView)>& keeps,
            const std::function<bool()>& keep_going)
      : best_{input.begin(), input.end()}, keeps_{keeps}, keep_going_{keep_going} {}

  Bytes run() {
    // Size matters most and a run may be slow, so the dearer steps wait until the cheaper ones are stuck.
    while (remove_messages() || remove_halves() || remove_odd_blocks() || fill_halves()) {
    }
    return best_;
  }

 private:
  bool accept(Bytes candidate) {
    const std::size_t hash = std::hash<std::string_view>{}(as_text(candidate));
    if (candidate == best_ || !tried_.insert(hash).second || !keeps_(candidate)) return false;
    best_ = std::move(candidate);
    return true;
  }

  /// From the end, which a crash has usually not read.
  bool remove(std::size_t length, std::size_t stride) {
    bool changed = false;
    for (std::size_t end = best_.size(); end > 0 && keep_going_();) {
      const std::size_t start = end - std::min(end, length);
      Bytes candidate = best_;
      candidate.erase(candidate.begin() + std::ptrdiff_t(start), candidate.begin() + std::ptrdiff_t(end));
      const bool removed = accept(std::move(candidate));
      changed |= removed;
      end = removed ? start : end - std::min(end, stride);
    }
    return changed;
  }

  /// Does nothing to an input without a separator.
  bool remove_messages() {
    const std::size_t size = best_.size();
    for (std::size_t index = messages_in(best_).size(); index-- > 0 && keep_going_();) {
      std::vector<ByteView> fewer = messages_in(best_);
      if (fewer.size() < 2 || index >= fewer.size()) break;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(index));
      accept(input_with(fewer));
    }
    return best_.size() < size;
  }

  bool remove_halves() {
    const std::size_t finest = is_long_and_still(size_at_last_removal_) ? kCoarseBlock : 1;
    size_at_last_removal_ = best_.size();
    bool changed = false;
    for (std::size_t length = std::bit_floor(best_.size()); length >= finest; length /= 2) {
      changed |= remove(length, length);
    }
    return changed;
  }

  [[nodiscard]] bool is_long_and_still(std::size_t size) const {
    return size >= kLongInput && size == best_.size();
  }

  bool remove_odd_blocks() {
    bool changed = false;
    for (std::size_t length = 2; length <= kLongestOddBlock && best_.size() <= kShortInput; ++length) {
      changed |= remove(length, 1);
    }
    return changed;
  }

  bool fill_halves() {
    if (is_long_and_still(size_at_last_filling_)) return false;
    size_at_last_filling_ = best_.size();
    bool changed = false;
    for (std::size_t length = std::bit_floor(best_.size()); length > 0; length /= 2) {
      for (std::size_t start = 0; start < best_.size() && keep_going_(); start += length) {
        Bytes candidate = best_;
        std::fill_n(&candidate[start], std::min(length, best_.size() - start), kFiller);
        changed |= accept(std::move(candidate));
      }
    }
    return changed;
  }

  Bytes best_;
  const std::function<bool(ByteView)>& keeps_;
  const std::function<bool()>& keep_going_;
  std::unordered_set<std::size_t> tried_;
  std::size_t size_at_last_removal_ = 0;
  std::size_t size_at_last_filling_ = 0;
};

/// Pairs such as an option and its value, then single words, then the ends of values. Gives whether any went.
bool drop_options(OptionWords& words, const std::function<bool(const OptionWords&)>& keeps) {
  const OptionWords before = words;
  const auto accept = [&](OptionWords fewer) {
    const bool kept = keeps(fewer);
    if (kept) words = std::move(fewer);
    return kept;
  };
  for (const std::ptrdiff_t count : {2, 1}) {
    for (std::ptrdiff_t end = std::ssize(words); end >= count; end = std::min(end - 1, std::ssize(words))) {
      OptionWords fewer = words;
      fewer.erase(fewer.begin() + end - count, fewer.begin() + end);
      accept(std::move(fewer));
    }
  }
  for (std::size_t index = 0; index < words.size(); ++index) {
    for (bool cut = true; cut && !words[index].starts_with('-') && words[index].size() > 1;) {
      OptionWords shorter = words;
      shorter[index].resize(shorter[index].size() / 2);
      cut = accept(std::move(shorter));
    }
  }
  return words != before;
}

}  // namespace

Bytes minimise(ByteView test, const std::function<bool(ByteView)>& keeps,
               const std::function<bool()>& keep_going) {
  OptionWords words = options_of(test);
  if (words.empty()) return Minimiser{input_of(test), keeps, keep_going}.run();
  const ByteView whole = input_of(test);
  Bytes input{whole.begin(), whole.end()};
  const auto joined = [](const OptionWords& options, ByteView bytes) {
    return test_of(options.empty() ? Bytes{} : head_for(options), bytes);
  };
  const auto keeps_words = [&](const OptionWords& fewer) {
    return keep_going() && keeps(joined(fewer, input));
  };
  // A smaller input may need fewer options, and fewer options a smaller input.
  drop_options(words, keeps_words);
  do {
    input = Minimiser{input, [&](ByteView bytes) { return keeps(joined(words, bytes)); }, keep_going}.run();
  } while (drop_options(words, keeps_words));
  return joined(words, input);
}

}  // namespace beagle
