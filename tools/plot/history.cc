#include "tools/plot/history.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include "engine/storage/folder_reader.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

/// Rows are 5 seconds apart, so a longer silence is a pause between two starts.
constexpr double kLongestStep = 120;

struct Row {
  std::vector<std::string> cells;

  [[nodiscard]] double operator[](std::size_t column) const {
    const double value = std::strtod(cells[column].c_str(), nullptr);
    return value >= 0 && value < 1e18 ? value : 0;
  }
};

/// Passes on the rows that start with a figure and have at least `columns`.
template <typename Visit>
void read_rows(const fs::path& path, std::size_t columns, Visit visit) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return;
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) {
    Row row;
    std::istringstream cells{line};
    for (std::string cell; std::getline(cells, cell, ',');) row.cells.push_back(cell);
    if (row.cells.size() >= columns && line[0] >= '0' && line[0] <= '9') visit(row);
  }
}

void read_plot_data(const fs::path& path, History& history) {
  double last = -1;
  double date = 0;
  read_rows(path, 11, [&](const Row& row) {
    // AFL's rows hold the date, and AFL++'s the seconds so far.
    const double step = last < 0 ? row[0] : row[0] - last;
    const bool running = step >= 0 && step <= kLongestStep;
    if (running) history.seconds += step;
    // Dates are counted from the first row until the last is known.
    if (last >= 0) date += std::max(step, 0.0);
    if (last < 0 || !running) history.stretches.push_back({running ? date - step : date, date});
    history.stretches.back().end = date;
    last = row[0];
    const auto add = [&](Series& series, std::size_t column) {
      series.points.push_back({history.seconds, row[column]});
    };
    add(history.queue, 3);
    add(history.crashes, 7);
    add(history.hangs, 8);
    add(history.speed, 10);
    if (row.cells.size() < 13) {
      history.edges.name = "% of the map";
      return add(history.edges, 6);
    }
    add(history.edges, 12);
    history.runs = row[11];
  });
  // Hosts' clocks differ, but the last row was written when the file was.
  std::error_code error;
  const std::chrono::duration<double> written = fs::last_write_time(path, error).time_since_epoch();
  for (Stretch& stretch : history.stretches) {
    stretch.start += written.count() - date;
    stretch.end += written.count() - date;
  }
}

/// It has each find's own time, where plot_data has only whole seconds.
void read_finds(const fs::path& path, History& history) {
  Series edges{history.edges.name};
  read_rows(path, 8, [&](const Row& row) {
    const double seconds = std::max(row[0] / 1000, edges.points.empty() ? 0 : edges.points.back().seconds);
    if (row.cells[2] == name_of(Shelf::kQueue)) edges.points.push_back({seconds, row[7]});
  });
  if (edges.points.empty()) return;
  history.ours = true;
  history.seconds = std::max(history.seconds, edges.points.back().seconds);
  edges.points.push_back({history.seconds, edges.points.back().value});
  history.edges = std::move(edges);
}

void read_operators(const fs::path& path, History& history) {
  std::map<std::string, std::size_t> columns;
  std::map<double, std::map<std::size_t, double>> shares_by_time;
  read_rows(path, 6, [&](const Row& row) {
    const auto [column, added] = columns.try_emplace(row.cells[2], columns.size());
    if (added) history.operators.push_back({row.cells[2]});
    shares_by_time[row[0] / 1000][column->second] = row[5];
  });
  for (auto& [seconds, shares] : shares_by_time) {
    double sum = 0;
    for (const auto& [column, share] : shares) sum += share;
    for (std::size_t i = 0; i < columns.size() && sum > 0; ++i) {
      history.operators[i].points.push_back({seconds, 100 * shares[i] / sum});
    }
    history.seconds = std::max(history.seconds, seconds);
  }
}

}  // namespace

History History::read(const fs::path& campaign) {
  History history;
  history.name = campaign.filename();
  read_plot_data(campaign / "plot_data", history);
  read_operators(campaign / "mutation_history.csv", history);
  read_finds(campaign / "finds.csv", history);
  return history;
}

}  // namespace beagle
