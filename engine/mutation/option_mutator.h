#pragma once

#include "base/rng.h"
#include "engine/execution/heads.h"
#include "engine/mutation/option_list.h"

namespace beagle {

/// Changes a test's options, mostly in ways that the program will accept.
class OptionMutator {
 public:
  /// `known` is not empty. `words` are the program's own, from which values are drawn. `rng` must outlive it.
  OptionMutator(std::vector<KnownOption> known, std::vector<std::string> words, Rng& rng)
      : known_{std::move(known)}, words_{std::move(words)}, rng_{rng} {}

  /// `donor` is another test's.
  [[nodiscard]] OptionWords mutate(const OptionWords& own, const OptionWords& donor);

 private:
  /// An option, and its value if that is a word of its own.
  using Use = OptionWords;

  [[nodiscard]] const KnownOption* find(const std::string& name) const;
  [[nodiscard]] std::vector<Use> uses_in(const OptionWords& words) const;
  [[nodiscard]] Use new_use(const KnownOption& option);
  [[nodiscard]] std::string new_value(const KnownOption* option);
  void change_value(Use& use);
  [[nodiscard]] const auto& pick(const auto& choices) {
    return choices[rng_.below(static_cast<std::uint32_t>(std::size(choices)))];
  }

  std::vector<KnownOption> known_;
  std::vector<std::string> words_;
  Rng& rng_;
};

}  // namespace beagle
