#include "engine/mutation/option_mutator.h"

#include <algorithm>
#include <array>

namespace beagle {
namespace {

/// More seldom reach anything new, and each makes the test dearer to run and to minimise.
constexpr std::size_t kMostUses = 8;
constexpr std::array kNumberValues{"0",
                                   "1",
                                   "2",
                                   "3",
                                   "8",
                                   "16",
                                   "100",
                                   "255",
                                   "1000",
                                   "65536",
                                   "-1",
                                   "0x10",
                                   "1.5",
                                   "2147483647",
                                   "-2147483648",
                                   "4294967296",
                                   "18446744073709551615"};
/// Names, pairs, lists, ranges and patterns.
constexpr std::array kShapeValues{"x",   "a.b", "k=v", "a,b", "a:b", "1,2", "1-3",
                                  "2x3", "1/2", ".",   "-",   "*",   "%s",  "%n%n"};
constexpr std::string_view kSeparators = ",=:+- ";

}  // namespace

const KnownOption* OptionMutator::find(const std::string& name) const {
  const auto found = std::ranges::find(known_, name, &KnownOption::name);
  return found != known_.end() ? &*found : nullptr;
}

std::vector<OptionMutator::Use> OptionMutator::uses_in(const OptionWords& words) const {
  std::vector<Use> uses;
  for (const std::string& word : words) {
    const KnownOption* const last =
        !uses.empty() && uses.back().size() == 1 ? find(uses.back().front()) : nullptr;
    if (last == nullptr || (word.starts_with('-') && (!last->takes_value || find(word) != nullptr)))
      uses.emplace_back();
    uses.back().push_back(word);
  }
  return uses;
}

std::string OptionMutator::new_value(const KnownOption* option) {
  const std::uint32_t kind = rng_.below(16);
  if (kind < 6 && option != nullptr && !option->values.empty()) return pick(option->values);
  if (kind % 3 == 0 && !words_.empty()) return pick(words_);
  if (kind == 7) return std::string(std::size_t{1} << rng_.below(11), 'A');
  if (kind == 8 || kind == 10) return {static_cast<char>((rng_.coin() ? 'a' : 'A') + rng_.below(26))};
  return kind % 2 == 0 ? pick(kNumberValues) : pick(kShapeValues);
}

OptionMutator::Use OptionMutator::new_use(const KnownOption& option) {
  // What was learnt may be wrong, and a value that is optional must be joined to its option.
  const std::uint32_t form = rng_.below(16);
  if (form < 2) return {option.name + (option.name.size() > 2 ? "=" : "") + new_value(&option)};
  if (option.takes_value == (form == 2)) return {option.name};
  return {option.name, new_value(&option)};
}

void OptionMutator::change_value(Use& use) {
  const KnownOption* const option = find(use.front());
  if (use.size() == 1 && option != nullptr) {
    use = new_use(*option);
  } else if (use.size() == 1 || rng_.coin()) {
    use.back().append(rng_.below(2), pick(kSeparators)).append(new_value(option));
  } else {
    use.back() = new_value(option);
  }
}

OptionWords OptionMutator::mutate(const OptionWords& own, const OptionWords& donor) {
  std::vector<Use> uses = uses_in(own);
  const std::vector<Use> offered = uses_in(donor);
  const auto place = [&](std::size_t count) {
    return uses.begin() + rng_.below(static_cast<std::uint32_t>(count));
  };
  for (std::uint32_t steps = 1U << rng_.below(3); steps > 0; --steps) {
    const std::uint32_t kind = rng_.below(8);
    if (kind == 0 && !uses.empty()) {
      change_value(*place(uses.size()));
      continue;
    }
    if (!uses.empty() && (kind <= 2 || uses.size() >= kMostUses)) uses.erase(place(uses.size()));
    if (kind != 1)
      uses.insert(place(uses.size() + 1),
                  kind >= 6 && !offered.empty() ? pick(offered) : new_use(pick(known_)));
  }
  OptionWords words;
  for (const Use& use : uses) words.insert(words.end(), use.begin(), use.end());
  return words;
}

}  // namespace beagle
