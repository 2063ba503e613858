#include "tools/report/guards.h"

#include <algorithm>
#include <cinttypes>
#include <unordered_map>

#include "base/hash.h"
#include "base/text.h"
#include "engine/evaluation/evaluator.h"
#include "engine/evaluation/queue_reader.h"

namespace beagle {
namespace {

using Guard = SourceCoverage::Guard;

/// Each takes a process.
constexpr std::size_t kMostLoggedInputs = 1500;
constexpr std::size_t kOperandsShown = 3;

std::string operand_text(Comparison::Kind kind, ByteView operand) {
  if (kind == Comparison::Kind::kBytes) return quote(as_text(operand));
  std::uint64_t value = 0;
  std::memcpy(&value, operand.data(), std::min(operand.size(), sizeof value));
  return value < 256 ? std::to_string(value) : format("0x%" PRIx64, value);
}

/// A short or plain operand is in any input by chance.
bool is_copied_from(ByteView input, ByteView operand) {
  if (std::set(operand.begin(), operand.end()).size() < 3) return false;
  return std::search(input.begin(), input.end(), operand.begin(), operand.end()) != input.end() ||
         std::search(input.begin(), input.end(), operand.rbegin(), operand.rend()) != input.end();
}

/// What one comparison has been given.
class Operands {
 public:
  void add(const Comparison& comparison, ByteView input) {
    for (const auto& [operand, shown] : {std::pair{comparison.left, &left_}, {comparison.right, &right_}}) {
      if (shown->size() <= kOperandsShown) shown->insert(operand_text(comparison.kind, operand));
    }
    has_second_run_ |= !is_first_run_;
    if (from_input_) return;
    const bool is_new = pairs_.insert(fnv1a(comparison.right, fnv1a(comparison.left))).second;
    from_input_ = is_first_run_ ? is_copied_from(input, comparison.left) ||
                                      (!comparison.constant && is_copied_from(input, comparison.right))
                                : is_new;
  }

  /// A loop may give it many pairs in one run, whatever the input.
  void end_run() { is_first_run_ = false; }

  [[nodiscard]] Guard::Control control() const {
    return from_input_       ? Guard::Control::kInput
           : has_second_run_ ? Guard::Control::kFixed
                             : Guard::Control::kSeenOnce;
  }
  [[nodiscard]] std::string text() const {
    const auto list = [](const std::set<std::string>& all) {
      std::vector<std::string> some{all.begin(), all.end()};
      if (some.size() > kOperandsShown) some.back() = "...";
      return join(some, ", ");
    };
    return list(left_) + " with " + list(right_);
  }

 private:
  std::set<std::string> left_, right_;
  /// Hashes of the pairs of operands.
  std::set<std::uint64_t> pairs_;
  bool is_first_run_ = true, has_second_run_ = false, from_input_ = false;
};

}  // namespace

void study_guards(std::vector<Guard>& guards, const SourceMap& map, const TargetOptions& target,
                  std::span<const std::filesystem::path> inputs) {
  std::map<std::pair<std::string_view, std::uint32_t>, Guard*> by_place;
  for (Guard& guard : guards) by_place[{guard.file, guard.line}] = &guard;
  std::unordered_map<std::uint32_t, Guard*> by_site;
  for (const auto& [site, place] : map.comparisons) {
    if (const auto found = by_place.find({map.scopes[place.scope].file, place.line}); found != by_place.end())
      by_site[site] = found->second;
  }
  if (by_site.empty()) return;

  Evaluator evaluator{{.target = target}, {}};
  QueueReader reader;
  std::map<std::uint32_t, Operands> seen;
  for (std::size_t i = 0; i < inputs.size(); i += 1 + inputs.size() / kMostLoggedInputs) {
    if (std::error_code error; std::filesystem::file_size(inputs[i], error) > wire::kMaxInputSize) continue;
    const Bytes input = reader.read(inputs[i], wire::kMaxInputSize);
    for (const Comparison& comparison : evaluator.comparisons(input, kCalibrate)) {
      if (by_site.contains(comparison.site)) seen[comparison.site].add(comparison, input);
    }
    for (auto& [site, operands] : seen) operands.end_run();
  }
  for (const auto& [site, operands] : seen) {
    Guard& guard = *by_site[site];
    if (guard.control == Guard::Control::kInput) continue;
    guard.control = operands.control();
    guard.operands = operands.text();
  }
  std::ranges::stable_sort(
      guards, {}, [](const Guard& guard) { return std::min(guard.control, Guard::Control::kNotLogged); });
}

std::string advice_on(const Guard& guard) {
  switch (guard.control) {
    case Guard::Control::kInput:
      return "It compares " + guard.operands + ". The input controls that: add a seed or a token.";
    case Guard::Control::kSeenOnce:
      return "It compares " + guard.operands + " for the one input that got there. Another may change that.";
    case Guard::Control::kFixed:
      return "It compares " + guard.operands + ", whatever the input. An option or the harness must change.";
    case Guard::Control::kNotLogged:
      break;
  }
  return "No operands were logged: it may test a pointer or a flag that an option or the harness must set.";
}

}  // namespace beagle
