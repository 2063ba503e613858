#pragma once

#include <functional>
#include <set>

#include "engine/mutation/option_list.h"
#include "engine/stages/visit.h"

namespace beagle {

inline constexpr Operation kOptionOperation{"options", "option", StageKind::kCustom};

/// Learns a program's options by trying them, so that it does not matter how they are parsed. A word is an
/// option if it reaches an edge that nonsense does not. The candidates are the letters, the strings that the
/// program compares its arguments with, and its own words.
class OptionSearch {
 public:
  /// It makes visits of its own to `base`. All three must outlive it.
  OptionSearch(Visit& visit, Entry& base, const OptionList& list) : visit_{visit}, base_{base}, list_{list} {}

  /// Those of the list too. Each has then been run, and has joined the queue if it reached something new.
  [[nodiscard]] std::vector<KnownOption> run(std::span<const std::string> program_words);

 private:
  using Edges = std::vector<std::uint32_t>;
  using Hear = std::function<void(std::size_t, const RunResult&)>;

  /// Keeps what the runs find unless there is someone to `hear` of them.
  void run_each(std::span<const OptionWords> lists, const Hear& hear = {});
  [[nodiscard]] Edges edges_of(const OptionWords& words);
  /// Notes the edges of a run. Gives whether one is new.
  bool note(const RunResult& result);
  /// What the program compares `mark` with, a part of the last word.
  [[nodiscard]] std::set<std::string> compared_with(const OptionWords& words, const std::string& mark);
  [[nodiscard]] std::vector<std::string> compared_names();
  /// Those that are options become known.
  void sift(std::vector<std::string> names);
  /// Whether a word after one dash is so many letters to the program, as it is to getopt().
  [[nodiscard]] bool joins_letters(const std::vector<bool>& of_nonsense);
  void study(KnownOption& option, const Edges& of_operand);

  Visit& visit_;
  Entry& base_;
  const OptionList& list_;
  std::vector<bool> seen_;
  std::set<std::string> tried_;
  std::vector<KnownOption> known_;
  /// Those that crashed while nothing was being kept.
  std::vector<OptionWords> crashing_;
};

}  // namespace beagle
