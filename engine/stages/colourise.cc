#include "engine/stages/colourise.h"

#include <algorithm>
#include <string_view>

namespace beagle {
namespace {

using std::uint32_t;
using std::uint8_t;

/// Another byte of the same kind.
uint8_t recolour(uint8_t byte, Rng& rng) {
  for (const std::string_view kind : {"09", "af", "AF", "gz", "GZ"}) {
    const auto first = uint32_t{as_bytes(kind)[0]};
    const uint32_t count = uint32_t{as_bytes(kind)[1]} - first + 1;
    if (byte - first < count)
      return static_cast<uint8_t>(first + (byte - first + 1 + rng.below(count - 1)) % count);
  }
  return static_cast<uint8_t>(byte ^ (1 + rng.below(255)));
}

/// Tries ranges of bytes, halving those that change the path. All the ranges of one size share batches.
class Colouriser {
 public:
  Colouriser(Visit& visit, uint32_t path_hash, uint32_t budget)
      : visit_{visit}, path_hash_{path_hash}, budget_{budget}, bytes_{visit.entry().bytes}, colours_{bytes_} {
    for (uint8_t& byte : colours_) byte = recolour(byte, visit.rng());
    if (visit.evaluator().only_ascii()) make_ascii(colours_);
  }

  Bytes run() && {
    std::vector<Range> ranges{{0, static_cast<uint32_t>(bytes_.size())}};
    while (!ranges.empty() && budget_ > 0 && !visit_.over()) {
      const std::vector<bool> harmless = keeps_path(ranges, false);
      std::vector<Range> passed;
      std::vector<Range> halves;
      for (std::size_t i = 0; i < harmless.size(); ++i) {
        const auto [begin, end] = ranges[i];
        const uint32_t middle = begin + (end - begin) / 2;
        if (harmless[i]) {
          passed.push_back(ranges[i]);
        } else if (middle > begin) {
          halves.insert(halves.end(), {{begin, middle}, {middle, end}});
        }
      }
      adopt(passed);
      ranges = std::move(halves);
      if (ranges.size() > budget_) ranges.resize(budget_);
    }
    return std::move(bytes_);
  }

 private:
  struct Range {
    uint32_t begin;
    uint32_t end;
  };

  void paint(Range range, uint8_t* input) const {
    std::copy(colours_.data() + range.begin, colours_.data() + range.end, input + range.begin);
  }

  /// Ranges that are harmless one by one need not be so together.
  void adopt(std::span<const Range> ranges) {
    if (ranges.size() > 1 && keeps_path(ranges, true) != std::vector{true}) {
      adopt(ranges.first(ranges.size() / 2));
      const std::span<const Range> rest = ranges.subspan(ranges.size() / 2);
      if (budget_ == 0 || keeps_path(rest, true) != std::vector{true}) return;
      ranges = rest;
    }
    for (const Range range : ranges) paint(range, bytes_.data());
  }

  /// Runs the input with each of `ranges` painted, or once with all of them. Gives fewer answers if the visit
  /// is over.
  std::vector<bool> keeps_path(std::span<const Range> ranges, bool together) {
    const std::size_t step = together ? ranges.size() : 1;
    std::vector<bool> answers;
    while (!ranges.empty() && !visit_.over()) {
      visit_.begin_batch();
      for (Batch& batch = visit_.batch(); !ranges.empty() && visit_.has_room();
           ranges = ranges.subspan(step)) {
        std::ranges::copy(bytes_, batch.next_input().begin());
        for (const Range range : ranges.first(step)) paint(range, batch.next_input().data());
        batch.commit(bytes_.size());
        if (budget_ > 0) --budget_;
      }
      visit_.run(Detail::kPathHash);
      for (const RunResult& result : visit_.batch().results()) {
        answers.push_back(visit_.takes_path(result, path_hash_));
      }
    }
    return answers;
  }

  Visit& visit_;
  const uint32_t path_hash_;
  uint32_t budget_;
  Bytes bytes_;
  /// What each byte becomes when it is painted.
  Bytes colours_;
};

}  // namespace

Bytes colourise(Visit& visit, uint32_t budget) {
  const std::optional<RunResult> own = visit.explore_one(visit.entry().bytes);
  if (!own) return visit.entry().bytes;
  return Colouriser{visit, own->path_hash, budget}.run();
}

}  // namespace beagle
