#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/execution/heads.h"
#include "engine/feedback/trace.h"
#include "engine/mutation/option_list.h"
#include "engine/source_coverage/source_map.h"

namespace beagle {

/// Works out which edges are reached only with which of the target's options.
class OpenedCode {
 public:
  struct Option {
    std::string name;
    std::size_t inputs = 0;
    /// That no input reached without it; and the mangled names of the few functions that have most of them.
    std::size_t edges = 0;
    std::vector<std::string> functions{};
  };

  /// `learnt` are the options that are told of.
  explicit OpenedCode(const std::vector<KnownOption>& learnt);

  void add(const OptionWords& words, Trace trace);
  /// The one that opened most first.
  [[nodiscard]] std::vector<Option> options(const SourceMap& map) const;

 private:
  /// The longest learnt name that `word` starts with, since a value may be joined to it; or the end.
  [[nodiscard]] std::map<std::string, std::size_t>::iterator option_in(std::string word);

  std::map<std::string, std::size_t> inputs_;
  /// By edge, once it is reached: the options that all inputs that reached it had.
  std::vector<std::optional<std::vector<std::string_view>>> needed_;
};

}  // namespace beagle
