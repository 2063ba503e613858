#include "tools/plot/whole_history.h"

#include <algorithm>
#include <map>

namespace beagle {
namespace {

using Points = std::vector<Series::Point>;

constexpr std::size_t kSamples = 400;

/// The first point after `seconds`.
Points::const_iterator after(const Points& points, double seconds) {
  return std::ranges::upper_bound(points, seconds, {}, &Series::Point::seconds);
}

double value_at(const Series& series, double seconds) {
  const auto next = after(series.points, seconds);
  return next == series.points.begin() ? 0 : std::prev(next)->value;
}

/// The times at which any instance ran, in order and without overlap.
std::vector<Stretch> united_stretches(std::span<const History> instances) {
  std::vector<Stretch> all;
  for (const History& each : instances) all.insert(all.end(), each.stretches.begin(), each.stretches.end());
  std::ranges::sort(all, {}, &Stretch::start);
  std::vector<Stretch> united;
  for (const Stretch& stretch : all) {
    if (united.empty() || stretch.start > united.back().end) united.push_back(stretch);
    united.back().end = std::max(united.back().end, stretch.end);
  }
  return united;
}

double date_after(const std::vector<Stretch>& stretches, double seconds) {
  for (const Stretch& stretch : stretches) {
    if (seconds <= stretch.end - stretch.start) return stretch.start + seconds;
    seconds -= stretch.end - stretch.start;
  }
  return stretches.back().end;
}

double seconds_until(const std::vector<Stretch>& stretches, double date) {
  double seconds = 0;
  for (const Stretch& stretch : stretches)
    seconds += std::clamp(date, stretch.start, stretch.end) - stretch.start;
  return seconds;
}

/// The instances' figures at one date.
struct Sample {
  void add(const History& instance, double date, bool count_edges) {
    if (instance.stretches.empty() || date < instance.stretches.front().start) return;
    const double seconds =
        date >= instance.stretches.back().end ? instance.seconds : seconds_until(instance.stretches, date);
    if (count_edges) edges = std::max(edges, value_at(instance.edges, seconds));
    queue = std::max(queue, value_at(instance.queue, seconds));
    crashes += value_at(instance.crashes, seconds);
    hangs += value_at(instance.hangs, seconds);
    const auto holds_date = [&](const Stretch& stretch) {
      return stretch.start <= date && date <= stretch.end;
    };
    if (std::ranges::none_of(instance.stretches, holds_date)) return;
    speed += rate_at(instance.speed, seconds);
    for (const Series& each : instance.operators) shares[each.name] += rate_at(each, seconds);
  }

  /// A rate's point describes the interval that it ends.
  static double rate_at(const Series& series, double seconds) {
    if (series.points.empty()) return 0;
    return std::min(after(series.points, seconds), series.points.end() - 1)->value;
  }

  double edges = 0;
  double queue = 0;
  double crashes = 0;
  double hangs = 0;
  double speed = 0;
  std::map<std::string, double> shares;
};

/// Other fuzzers count in another build, so the best kind of count that there is stands alone.
int rank_of_edges(const History& history) {
  return history.edges.points.empty()                 ? 0
         : history.ours                               ? 3
         : history.edges.name == History{}.edges.name ? 2
                                                      : 1;
}

}  // namespace

History whole_history(std::span<const History> instances) {
  if (instances.size() == 1) return instances.front();
  History whole;
  whole.stretches = united_stretches(instances);
  if (whole.stretches.empty()) return whole;
  whole.seconds = seconds_until(whole.stretches, whole.stretches.back().end);
  const History& best = *std::ranges::max_element(instances, {}, rank_of_edges);
  whole.edges.name = best.edges.name + " of the best instance";
  whole.speed.name += " of all instances";
  whole.queue.name = "inputs in the largest queue";
  for (const History& instance : instances) {
    whole.runs += instance.runs;
    for (const Series& each : instance.operators) {
      if (std::ranges::count(whole.operators, each.name, &Series::name) == 0)
        whole.operators.push_back({each.name});
    }
  }
  for (std::size_t i = 0; i <= kSamples; ++i) {
    const double seconds = whole.seconds * static_cast<double>(i) / kSamples;
    const double date = i == kSamples ? whole.stretches.back().end : date_after(whole.stretches, seconds);
    Sample sample;
    for (const History& each : instances) sample.add(each, date, rank_of_edges(each) == rank_of_edges(best));
    whole.edges.points.push_back({seconds, sample.edges});
    whole.speed.points.push_back({seconds, sample.speed});
    whole.queue.points.push_back({seconds, sample.queue});
    whole.crashes.points.push_back({seconds, sample.crashes});
    whole.hangs.points.push_back({seconds, sample.hangs});
    double sum = 0;
    for (const auto& [name, share] : sample.shares) sum += share;
    if (sum == 0) continue;
    for (Series& each : whole.operators)
      each.points.push_back({seconds, 100 * sample.shares[each.name] / sum});
  }
  return whole;
}

}  // namespace beagle
