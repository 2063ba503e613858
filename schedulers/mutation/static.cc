#include "schedulers/mutation/static.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>

#include "base/text.h"
#include "base/text_file.h"
#include "schedulers/registry.h"

namespace beagle {
namespace {

constexpr std::size_t kMaxFileSize = 1 << 16;
constexpr std::string_view kBlanks = " \t";
constexpr std::string_view kSeparators = " \t,;:=";
constexpr const char* kFormat =
    "Give an operator's name and a weight such as 0.25 on each line, as in a DARWIN campaign's "
    "best_distribution file.";

std::string_view trim(std::string_view text, std::string_view unwanted) {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

std::optional<double> parse_weight(std::string_view text) {
  double weight = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), weight);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  if (!std::isfinite(weight) || weight < 0) return std::nullopt;
  return weight;
}

}  // namespace

StaticScheduler::StaticScheduler(std::filesystem::path file) : file_{std::move(file)} {
  std::size_t line = 0;
  for (const std::string_view text : text_lines(read_small_file(file_, kMaxFileSize))) {
    parse_line(trim(text.substr(0, text.find('#')), kBlanks), ++line);
  }
  if (std::ranges::none_of(entries_, [](const Entry& entry) { return entry.weight > 0; })) {
    throw UserError{{.problem = quote(file_.string()) + " gives no operator a weight above 0.",
                     .cause = "Nothing could be selected.",
                     .remedy = kFormat}};
  }
}

std::string StaticScheduler::name() const { return "static:" + printable(file_.string()); }

void StaticScheduler::parse_line(std::string_view text, std::size_t line) {
  if (text.empty()) return;
  const std::string name{text.substr(0, text.find_first_of(kSeparators))};
  const std::string_view number = trim(text.substr(name.size()), kSeparators);
  const std::optional<double> weight = parse_weight(number);
  if (!weight) {
    throw line_error(
        line, "the weight of " + quote(name) + " is " + quote(number) + ", not a number from 0 up", kFormat);
  }
  if (std::ranges::any_of(entries_, [&](const Entry& entry) { return entry.name == name; })) {
    throw line_error(line, quote(name) + " has a weight already", "Keep one line for each operator.");
  }
  entries_.push_back({name, *weight, line});
}

void StaticScheduler::init(std::span<const std::string_view> operators, OperatorSet usable, Rng& rng) {
  WeightedScheduler::init(operators, usable, rng);
  Weights given{};
  for (const Entry& entry : entries_) {
    const auto found = std::find(operators.begin(), operators.end(), entry.name);
    if (found == operators.end()) {
      std::string known;
      for (const std::string_view name : operators) known.append(known.empty() ? "" : ", ").append(name);
      throw line_error(entry.line, "this campaign has no operator " + quote(entry.name),
                       "Use these: " + known + ".");
    }
    given[static_cast<std::size_t>(found - operators.begin())] = entry.weight;
  }
  set_weights(given);
}

UserError StaticScheduler::line_error(std::size_t line, const std::string& problem,
                                      std::string remedy) const {
  return UserError{{.problem = "Cannot use the distribution in " + quote(file_.string()) + ".",
                    .cause = "Line " + std::to_string(line) + ": " + problem + ".",
                    .remedy = std::move(remedy)}};
}

std::string distribution_text(std::span<const std::string_view> operators, std::span<const double> weights) {
  std::string text = "# Each operator's weight, for --mutation-scheduler static:FILE.\n";
  for (std::size_t id = 0; id < std::min(operators.size(), weights.size()); ++id) {
    text += format("%-24s %.6f\n", std::string{operators[id]}.c_str(), weights[id]);
  }
  return text;
}

}  // namespace beagle
