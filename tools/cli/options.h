#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

// A command declares each option once, in a table. That table drives parsing, --help, the man page
// (--help=man) and bash completion (--help=bash).
namespace beagle {

/// The text given for an option. Each reading throws a UserError that names the option.
class OptionValue {
 public:
  OptionValue(std::string option, std::string text) : option_{std::move(option)}, text_{std::move(text)} {}

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::uint64_t integer(std::uint64_t least = 0, std::uint64_t most = UINT64_MAX) const;
  [[nodiscard]] double real() const;
  /// The position of the text in `names`.
  [[nodiscard]] std::size_t choice(const std::vector<std::string_view>& names) const;
  /// AFL's -m: megabytes unless k, M, G or T follows. Nothing for "none" and 0.
  [[nodiscard]] std::optional<std::uint64_t> memory_size() const;
  /// From one second to ten years, which keeps every deadline within the range of the clocks.
  [[nodiscard]] std::chrono::seconds seconds() const { return std::chrono::seconds{integer(1, 315'360'000)}; }
  /// AFL's -t, without regard to a trailing +.
  [[nodiscard]] std::chrono::milliseconds timeout() const;

  /// `wanted` completes "It takes ...".
  [[nodiscard]] UserError invalid(std::string_view wanted, std::string_view remedy) const;

 private:
  std::string option_;
  std::string text_;
};

struct Option {
  /// "-x" or "--name", or the name of an environment variable.
  std::string_view name;
  /// The placeholder in --help; empty for a switch.
  std::string_view value{};
  /// A phrase. Further lines, if any, each describe one value.
  std::string help;
  std::function<void(const OptionValue&)> apply;
  bool required = false;
  bool repeatable = false;
  /// If set, the value may be left out, and this says whether the next word is one.
  bool (*is_value)(std::string_view word) = nullptr;
  /// Understood for the sake of AFL's users, but not offered.
  bool hidden = false;
};

[[nodiscard]] inline std::vector<Option> joined(std::vector<Option> first,
                                                const std::vector<Option>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
};

struct CommandTable {
  std::string_view name;
  /// What follows the name in the usage line.
  std::string_view synopsis;
  std::string_view summary;
  std::vector<OptionGroup> groups;
  /// Applied before the options, so that those win. As in AFL++, an empty one counts as unset, and a switch
  /// is on with any other value.
  std::vector<Option> variables{};
  std::string_view example;
};

struct ParsedArguments {
  /// Set by --help and --version: the command prints this and exits 0.
  std::optional<std::string> reply;
  /// Everything after "--", or from the first word that is no option.
  std::vector<std::string> operands;
};

/// Applies the environment and `arguments` (without the command's own name) in getopt's manner: switches
/// may be joined, and values attached as in -t50 and --exec=fork. Throws a UserError.
[[nodiscard]] ParsedArguments parse_arguments(const CommandTable& table,
                                              std::span<const std::string> arguments);

/// "-i SEEDS".
[[nodiscard]] std::string usage_of(const Option& option);

/// For a command that runs a target and was given no operands.
[[nodiscard]] UserError no_target_error(const CommandTable& table);

}  // namespace beagle
