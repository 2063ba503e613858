#include "tools/cli/options.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <set>
#include <utility>

#include "base/text.h"
#include "base/version.h"
#include "tools/cli/help.h"
#include "tools/cli/layout.h"

namespace beagle {
namespace {

template <typename Number>
std::optional<Number> read_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

/// The name that `word` is most likely a slip for, or the start of.
std::optional<std::string_view> closest(std::string_view word, const std::vector<std::string_view>& names) {
  constexpr std::size_t kShortestGuess = 4;
  if (word.size() < kShortestGuess) return std::nullopt;
  std::optional<std::string_view> best;
  std::size_t best_distance = std::min<std::size_t>(word.size() / 3, 3) + 1;
  for (const std::string_view name : names) {
    const std::size_t distance = name.starts_with(word) ? 1 : edit_distance(word, name);
    if (distance < best_distance) std::tie(best, best_distance) = std::pair{name, distance};
  }
  return best;
}

std::string purpose_of(const Option& option) {
  return usage_of(option) + ": " + option.help.substr(0, option.help.find_first_of(";\n")) + ".";
}

class Parser {
 public:
  Parser(const CommandTable& table, std::span<const std::string> arguments)
      : table_{table}, rest_{arguments} {
    for (const OptionGroup& group : table.groups) {
      for (const Option& option : group.options) options_.push_back(&option);
    }
  }

  ParsedArguments parse() {
    while (!rest_.empty() && rest_.front().size() > 1 && rest_.front().starts_with('-')) {
      const std::string& word = take();
      if (word == "--") break;
      if (auto reply = information(word)) return {.reply = std::move(reply), .operands = {}};
      word.starts_with("--") ? parse_long(word) : parse_letters(word);
    }
    for (const Option* option : options_) {
      if (option->required && !given_.contains(option)) throw missing(*option);
    }
    return {.reply = {}, .operands = {rest_.begin(), rest_.end()}};
  }

 private:
  [[nodiscard]] std::optional<std::string> information(const std::string& word) const {
    if (word == "--help" || word == "-h") return help_text(table_);
    if (word == "--help=man") return man_page(table_);
    if (word == "--help=bash") return bash_completion(table_);
    // A lone -V is how classic AFL's commands are asked.
    if (word != "--version" && (word != "-V" || !given_.empty() || !rest_.empty())) return std::nullopt;
    return std::string{table_.name} + " (Beagle) " + std::string{kVersion} + "\n";
  }

  const std::string& take() {
    const std::string& word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  [[nodiscard]] const Option* find(std::string_view name) const {
    const auto found = std::find_if(options_.begin(), options_.end(),
                                    [&](const Option* option) { return option->name == name; });
    return found == options_.end() ? nullptr : *found;
  }

  void parse_long(const std::string& word) {
    const std::size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    const Option* option = find(name);
    if (option == nullptr) throw unknown(name, name);
    if (equals == std::string::npos) return apply(*option, std::nullopt);
    if (option->value.empty()) {
      throw UserError{{.problem = name + " takes no value.",
                       .cause = "It was given as " + quote(word) + ".",
                       .remedy = "Write " + name + " alone."}};
    }
    apply(*option, word.substr(equals + 1));
  }

  void parse_letters(const std::string& word) {
    // Read as letters, "-fresh" would silently mean "-f resh".
    const std::string as_long = "-" + word.substr(0, word.find('='));
    if (find(as_long) != nullptr || as_long == "--help" || as_long == "--version")
      throw unknown(word, as_long);
    for (std::size_t i = 1; i < word.size(); ++i) {
      const std::string name{'-', word[i]};
      const Option* option = find(name);
      if (option == nullptr) throw unknown(i == 1 ? word : name, as_long);
      if (!option->value.empty() && i + 1 < word.size()) return apply(*option, word.substr(i + 1));
      apply(*option, std::nullopt);
    }
  }

  void apply(const Option& option, std::optional<std::string> value) {
    const std::string name{option.name};
    if (!given_.insert(&option).second && !option.repeatable) {
      throw UserError{{.problem = name + " is given twice.",
                       .cause = "It counts once, and the two may disagree.",
                       .remedy = "Remove one. The target's own options go after '--'."}};
    }
    if (option.is_value != nullptr) {
      if (!value && !rest_.empty() && option.is_value(rest_.front())) value = take();
    } else if (!option.value.empty()) {
      if (!value && !rest_.empty() && rest_.front() != "--") value = take();
      if (value.value_or("").empty()) {
        throw UserError{{.problem = name + " needs a value.",
                         .cause = purpose_of(option),
                         .remedy = "Write it as " + usage_of(option) + "."}};
      }
    }
    option.apply({name, value.value_or("")});
  }

  [[nodiscard]] UserError unknown(const std::string& word, const std::string& as_long) const {
    std::vector<std::string_view> names{"--help", "--version"};
    for (const Option* option : options_) names.push_back(option->name);
    const std::optional<std::string_view> guess = closest(as_long, names);
    return UserError{{
        .problem = "Unknown option " + quote(word) + ".",
        .cause =
            guess ? "Did you mean " + std::string{*guess} + "?" : "The target's own options go after '--'.",
        .remedy = "'" + std::string{table_.name} + " --help' lists the options.",
    }};
  }

  [[nodiscard]] UserError missing(const Option& option) const {
    const bool misplaced = std::find(rest_.begin(), rest_.end(), option.name) != rest_.end();
    return UserError{{
        .problem = usage_of(option) + " is missing.",
        .cause = misplaced ? "Options must come before the target's command, which starts at " +
                                 quote(rest_.front()) + "."
                           : purpose_of(option),
        .remedy = "For example: " + std::string{table_.example},
    }};
  }

  const CommandTable& table_;
  std::span<const std::string> rest_;
  std::vector<const Option*> options_;
  std::set<const Option*> given_;
};

}  // namespace

UserError OptionValue::invalid(std::string_view wanted, std::string_view remedy) const {
  return UserError{{.problem = quote(text_) + " is no value for " + option_ + ".",
                    .cause = "It takes " + std::string{wanted} + ".",
                    .remedy = std::string{remedy}}};
}

std::uint64_t OptionValue::integer(std::uint64_t least, std::uint64_t most) const {
  const auto number = read_number<std::uint64_t>(text_);
  if (number && *number >= least && *number <= most) return *number;
  const std::string end = most == UINT64_MAX ? " up" : " to " + std::to_string(most);
  throw invalid("a whole number from " + std::to_string(least) + end, "Write one, in plain digits.");
}

double OptionValue::real() const {
  const auto number = read_number<double>(text_);
  if (number && std::isfinite(*number)) return *number;
  throw invalid("a number", "Write one with a decimal point, as in 0.25.");
}

std::size_t OptionValue::choice(const std::vector<std::string_view>& names) const {
  const auto found = std::find(names.begin(), names.end(), text_);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  const auto guess = closest(text_, names);
  throw invalid("one of " + join(names, ", "),
                guess ? "Did you mean " + std::string{*guess} + "?" : "Choose one of those.");
}

std::optional<std::uint64_t> OptionValue::memory_size() const {
  constexpr std::uint64_t kLeast = 5U << 20;
  if (text_ == "none" || text_ == "0") return std::nullopt;
  std::string_view digits = text_;
  unsigned shift = 20;
  if (const std::size_t unit = std::string_view{"kMGT"}.find(digits.back()); unit != std::string_view::npos) {
    shift = 10 * static_cast<unsigned>(unit + 1);
    digits.remove_suffix(1);
  }
  const auto number = read_number<std::uint64_t>(digits);
  if (number && *number <= UINT64_MAX >> shift && *number << shift >= kLeast) return *number << shift;
  throw invalid("'none' or a size of at least 5 MB, in megabytes unless k, M, G or T follows",
                "Write it as in '" + option_ + " 200' or '" + option_ + " 2G'.");
}

std::chrono::milliseconds OptionValue::timeout() const {
  constexpr std::uint32_t kLeast = 5;
  constexpr std::uint32_t kMost = 3'600'000;
  const auto number =
      read_number<std::uint32_t>(text_.substr(0, text_.size() - (text_.ends_with('+') ? 1 : 0)));
  if (number && *number >= kLeast && *number <= kMost) return std::chrono::milliseconds{*number};
  throw invalid(format("milliseconds, from %u to %u", kLeast, kMost),
                "Write it as in '" + option_ + " 500'.");
}

ParsedArguments parse_arguments(const CommandTable& table, std::span<const std::string> arguments) {
  for (const Option& variable : table.variables) {
    const std::string name{variable.name};
    const char* text = std::getenv(name.c_str());
    if (text != nullptr && *text != '\0') variable.apply({name, text});
  }
  return Parser{table, arguments}.parse();
}

UserError no_target_error(const CommandTable& table) {
  return UserError{{.problem = "No target is given.",
                    .cause = "The program to run, with its arguments, goes last, after '--'.",
                    .remedy = "For example: " + std::string{table.example}}};
}

std::string usage_of(const Option& option) {
  return std::string{option.name} + (option.value.empty() ? "" : " ") + std::string{option.value};
}

}  // namespace beagle
