#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/bugs/checker.h"

namespace beagle {

/// Decides which leaks are bugs of their own. What one run leaks is one bug at most. If every seed leaks, the
/// program most likely leaves its memory to the system, and all its leaks are one.
class LeakLedger {
 public:
  struct Leak {
    Sighting sighting;
    Bytes input;
    std::string name;
  };

  /// For each replay of an entry, seeds first. Gives the one of its leaks that is a bug by now, if any.
  /// `is_listed` keeps the choice of an earlier start.
  [[nodiscard]] std::optional<Leak> sort(std::vector<Leak> leaks, bool seed,
                                         const std::function<bool(const Fault&)>& is_listed);
  /// The seeds' leak, and the other places that it stands for.
  [[nodiscard]] const std::optional<Fault>& habit() const { return habit_; }
  [[nodiscard]] const std::set<std::string>& also_at() const { return also_at_; }
  /// At the end: those that were put down to the habit, and yet are bugs. One place that every seed trips,
  /// and few others, are no habit.
  [[nodiscard]] std::vector<Leak> release();

 private:
  std::set<std::string> signatures_;
  bool every_seed_leaks_ = true;
  std::optional<Fault> habit_;
  std::size_t places_of_habit_ = 0;
  std::set<std::string> also_at_;
  std::vector<Leak> held_;
};

}  // namespace beagle
