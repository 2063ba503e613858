#include "tools/compare/harvest.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

#include "engine/storage/folder_reader.h"
#include "tools/cli/inputs.h"
#include "tools/compare/numbers.h"

namespace beagle::compare {
namespace {

namespace fs = std::filesystem;

/// The largest number on the lines of `file` that start with one of `labels`.
std::uint64_t largest_count(const fs::path& file, std::initializer_list<std::string_view> labels) {
  std::uint64_t largest = 0;
  std::ifstream lines{file};
  for (std::string line; std::getline(lines, line);) {
    for (const std::string_view label : labels) {
      if (line.starts_with(label)) largest = std::max(largest, number_after(line, label).value_or(0));
    }
  }
  return largest;
}

std::uint64_t runs_made(const std::vector<fs::path>& files, const fs::path& log) {
  std::uint64_t runs = 0;
  for (const fs::path& file : files) {
    if (file.filename() == kStatsFile) runs += FuzzerStats{file}.number("execs_done");
  }
  return runs > 0 ? runs : largest_count(log, {"#", "Done ", "stat::number_of_executed_units"});
}

class Calendar {
 public:
  Calendar(const FinishedCommand& command, double runs) : command_{command}, runs_{runs} {}

  void read_log(const fs::path& log) {
    std::ifstream lines{log};
    std::string header;
    std::getline(lines, header);
    for (std::string line; std::getline(lines, line);) {
      std::map<std::string, std::string> row;
      std::istringstream names{header};
      std::istringstream values{line};
      for (std::string name; std::getline(names, name, ',');) std::getline(values, row[name], ',');
      const auto moment = moment_from(number_after(row["time_ms"], ""), number_after(row["runs"], ""));
      const auto id = number_after(row["id"], "");
      if (moment && id) logged_[{log.parent_path() / row["folder"], *id}] = *moment;
    }
  }

  [[nodiscard]] Moment moment_of(const fs::path& file) const {
    const std::string name = file.filename();
    if (name.find(",orig:") != std::string::npos) return {};
    if (const auto id = number_after(name, "id:")) {
      const auto found = logged_.find({file.parent_path(), *id});
      if (found != logged_.end()) return found->second;
    }
    const auto named = moment_from(number_after(name, ",time:"), number_after(name, ",execs:"));
    if (named) return *named;
    const std::chrono::duration<double> age = fs::last_write_time(file) - command_.start;
    return at(std::clamp(age.count(), 0.0, command_.seconds));
  }

 private:
  [[nodiscard]] Moment at(double seconds) const { return {seconds, runs_ * (seconds / command_.seconds)}; }

  [[nodiscard]] std::optional<Moment> moment_from(std::optional<std::uint64_t> milliseconds,
                                                  std::optional<std::uint64_t> runs) const {
    if (!milliseconds) return std::nullopt;
    Moment moment = at(static_cast<double>(*milliseconds) / 1000);
    if (runs) moment.runs = static_cast<double>(*runs);
    return moment;
  }

  const FinishedCommand& command_;
  double runs_;
  /// By folder and id.
  std::map<std::pair<fs::path, std::uint64_t>, Moment> logged_;
};

bool is_artifact(const std::string& name) {
  return name.starts_with("crash-") || name.starts_with("leak-") || name.starts_with("oom-") ||
         name.starts_with("timeout-");
}

void keep_in_order(std::vector<Find>& finds, const Budget& budget) {
  std::erase_if(finds, [&](const Find& find) {
    return find.moment.spent(budget) > static_cast<double>(budget.amount);
  });
  std::stable_sort(finds.begin(), finds.end(), [&](const Find& a, const Find& b) {
    return a.moment.spent(budget) < b.moment.spent(budget);
  });
}

}  // namespace

Haul harvest(const FinishedCommand& command, const Budget& budget) {
  const std::vector<fs::path> files = files_below(command.finds);
  Haul found;
  found.runs = runs_made(files, command.log);
  Calendar calendar{command,
                    static_cast<double>(found.runs == 0 && budget.in_runs() ? budget.amount : found.runs)};
  const auto folder_of = [](const fs::path& file) { return file.parent_path().filename(); };
  bool has_queue = false;
  for (const fs::path& file : files) {
    if (file.filename() == "finds.csv") calendar.read_log(file);
    has_queue = has_queue || folder_of(file) == name_of(Shelf::kQueue);
  }
  for (const fs::path& file : files) {
    const std::string name = file.filename();
    found.has_artifact = found.has_artifact || is_artifact(name);
    if (folder_of(file) == name_of(Shelf::kCrashes) || name.starts_with("crash-")) {
      if (name != "README.txt") found.crashes.push_back({file, calendar.moment_of(file)});
    } else if (has_queue ? folder_of(file) == name_of(Shelf::kQueue) : !is_artifact(name)) {
      found.corpus.push_back({file, calendar.moment_of(file)});
    }
  }
  keep_in_order(found.corpus, budget);
  keep_in_order(found.crashes, budget);
  return found;
}

}  // namespace beagle::compare
