#include "engine/stages/option_search.h"

#include <algorithm>
#include <cctype>

#include "engine/mutation/operands.h"

namespace beagle {
namespace {

/// No program knows these, and each is easy to spot among operands.
constexpr const char* kNonsense = "zqjxzq";
constexpr const char* kOddNumber = "7919";
constexpr const char* kAnyValue = "1";
constexpr std::size_t kMostValues = 64;
constexpr std::size_t kMostCrashingOptions = 256;

bool looks_like_name(std::string_view word) {
  return word.size() >= 2 && std::islower(word.front()) != 0 &&
         std::ranges::all_of(word, [](char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; });
}

std::vector<std::string> with_dashes(const char* dashes, std::span<const std::string> words) {
  std::vector<std::string> names;
  for (const std::string& word : words) {
    if (looks_like_name(word)) names.push_back(dashes + word);
  }
  return names;
}

}  // namespace

void OptionSearch::run_each(std::span<const OptionWords> lists, const Hear& hear) {
  Batch& batch = visit_.batch();
  for (std::size_t done = 0; done < lists.size() && !visit_.evaluator().stopping();
       done += batch.results().size()) {
    // Anew each time, since timeouts end a visit.
    visit_.start(base_, false);
    visit_.begin(kOptionOperation);
    for (visit_.begin_batch(); done + batch.size() < lists.size() && visit_.has_room();)
      batch.add(head_for(lists[done + batch.size()]), base_.bytes);
    visit_.probe(hear ? Detail::kTrace : Detail::kNovelty, !hear);
    for (std::size_t i = 0; hear && i < batch.results().size(); ++i) {
      if (batch.results()[i].outcome == Outcome::kCrash && crashing_.size() < kMostCrashingOptions)
        crashing_.push_back(lists[done + i]);
      hear(done + i, batch.results()[i]);
    }
  }
}

OptionSearch::Edges OptionSearch::edges_of(const OptionWords& words) {
  Edges edges;
  run_each({&words, 1}, [&](std::size_t, const RunResult& result) {
    std::ranges::transform(result.trace, std::back_inserter(edges), edge_of);
  });
  return edges;
}

bool OptionSearch::note(const RunResult& result) {
  seen_.resize(visit_.evaluator().edge_count());
  bool is_new = false;
  for (const Hit hit : result.trace) {
    is_new |= !seen_[edge_of(hit)] && !visit_.evaluator().seen().unstable(edge_of(hit));
    seen_[edge_of(hit)] = true;
  }
  return is_new;
}

std::set<std::string> OptionSearch::compared_with(const OptionWords& words, const std::string& mark) {
  std::set<std::string> others;
  for (const Comparison& test :
       visit_.evaluator().comparisons(test_of(head_for(words), base_.bytes), kOptionOperation.name)) {
    for (const auto& [own, other] : {std::pair{test.left, test.right}, {test.right, test.left}}) {
      // strncmp() looks at as much as the other side has.
      if (test.kind == Comparison::Kind::kBytes && own.size() >= 2 && mark.starts_with(as_text(own)))
        others.emplace(as_text(other));
      if (test.kind == Comparison::Kind::kInteger && mark == std::to_string(Operand{own}.value()))
        others.insert(std::to_string(Operand{other}.value()));
    }
  }
  std::erase_if(others,
                [&](const std::string& word) { return !is_fit_for_command(word) || mark.starts_with(word); });
  return others;
}

std::vector<std::string> OptionSearch::compared_names() {
  std::vector<std::string> names;
  for (const std::string dashes : {"-", "--"}) {
    const std::string word = dashes + kNonsense;
    std::ranges::copy_if(compared_with({word}, word), std::back_inserter(names),
                         [](const std::string& name) { return name.starts_with('-'); });
    for (const std::string& name : compared_with({word}, kNonsense)) names.push_back(dashes + name);
  }
  return names;
}

void OptionSearch::sift(std::vector<std::string> names) {
  std::erase_if(
      names, [&](const std::string& name) { return list_.leaves_out(name) || !tried_.insert(name).second; });
  // An abbreviation would otherwise take the place of the full name.
  std::ranges::stable_sort(names, std::greater{}, &std::string::size);
  std::vector<OptionWords> lists;
  for (const std::string& name : names) lists.insert(lists.end(), {{name}, {name, kAnyValue}});
  run_each(lists, [&](std::size_t i, const RunResult& result) {
    if (note(result) && (known_.empty() || known_.back().name != names[i / 2]))
      known_.push_back({names[i / 2]});
  });
}

bool OptionSearch::joins_letters(const std::vector<bool>& of_nonsense) {
  std::vector<OptionWords> lists;
  for (const KnownOption& option : known_) {
    if (option.name.size() == 2) lists.push_back({option.name + "~"});
  }
  std::size_t heeded = 0;
  run_each(lists, [&](std::size_t, const RunResult& result) {
    heeded += std::ranges::any_of(result.trace, [&](Hit hit) {
      return edge_of(hit) < of_nonsense.size() && !of_nonsense[edge_of(hit)];
    });
  });
  return 2 * heeded > lists.size();
}

/// An option takes a value if a word after it makes a difference, and not that of one more operand.
void OptionSearch::study(KnownOption& option, const Edges& of_operand) {
  const Edges with_word = edges_of({option.name, kAnyValue});
  const bool left_as_operand = !of_operand.empty() && std::ranges::includes(with_word, of_operand);
  option.takes_value |= !left_as_operand && with_word != edges_of({option.name});
  if (!option.takes_value) return;
  for (const char* mark : {kNonsense, kOddNumber}) {
    for (const std::string& value : compared_with({option.name, mark}, mark)) {
      if (option.values.size() < kMostValues && std::ranges::count(option.values, value) == 0)
        option.values.push_back(value);
    }
  }
}

std::vector<KnownOption> OptionSearch::run(std::span<const std::string> program_words) {
  const std::string nonsense = kNonsense;
  std::vector<OptionWords> baseline{{}, {kAnyValue}};
  for (const std::string& word : {std::string{"-~"}, std::string{"-~~"}, "--" + nonsense})
    baseline.insert(baseline.end(), {{word}, {word, kAnyValue}});
  run_each(baseline, [&](std::size_t, const RunResult& result) { note(result); });

  known_ = list_.added;
  for (const KnownOption& option : known_) tried_.insert(option.name);
  std::vector<std::string> letters;
  for (char letter = '#'; letter <= 'z'; ++letter) {
    if (std::isalnum(letter) != 0 || letter == '@' || letter == '#') letters.push_back({'-', letter});
  }
  const std::vector<bool> of_nonsense = seen_;
  sift(letters);
  const bool joins = joins_letters(of_nonsense);
  std::vector<std::string> spelled = compared_names();
  std::ranges::copy_if(program_words, std::back_inserter(spelled), [](const std::string& word) {
    return word.starts_with('-') && std::isalnum(word.back()) != 0;
  });
  if (joins) std::erase_if(spelled, [](const std::string& word) { return !word.starts_with("--"); });
  sift(spelled);
  sift(with_dashes("--", program_words));
  if (!joins) sift(with_dashes("-", program_words));

  Edges of_operand;
  const Edges with_operand = edges_of({kAnyValue});
  std::ranges::set_difference(with_operand, edges_of({}), std::back_inserter(of_operand));
  std::vector<OptionWords> uses;
  for (KnownOption& option : known_) {
    study(option, of_operand);
    for (const std::string& value : option.values) uses.push_back({option.name, value});
    uses.push_back(option.takes_value ? OptionWords{option.name, kAnyValue} : OptionWords{option.name});
  }
  run_each(uses);
  run_each(crashing_);
  return known_;
}

}  // namespace beagle
