#include "tools/libfuzzer/finds.h"

#include <sys/resource.h>

#include <cinttypes>

#include "base/sha1.h"
#include "base/text.h"
#include "tools/libfuzzer/corpus_files.h"

namespace beagle::libfuzzer {
namespace {

std::string size_text(std::size_t bytes) {
  return bytes < 1 << 14   ? format("%zub", bytes)
         : bytes < 1 << 24 ? format("%zuKb", bytes >> 10)
                           : format("%zuMb", bytes >> 20);
}

}  // namespace

long peak_megabytes() {
  rusage own{};
  rusage children{};
  ::getrusage(RUSAGE_SELF, &own);  // Neither can fail.
  ::getrusage(RUSAGE_CHILDREN, &children);
  return std::max(own.ru_maxrss, children.ru_maxrss) >> 10;
}

bool Finds::note(const Entry& entry, const RunResult& result) {
  Known& known = entries_[entry];
  const bool shortened = known.size != 0;
  bytes_ += entry.bytes.size() - std::exchange(known.size, entry.bytes.size());
  longest_ = std::max(longest_, known.size);
  if (shortened) return !known.file.empty();

  ++tally.entries;
  const std::uint64_t before = tally.features;
  for (const Hit hit : result.trace) tally.edges += seen_.buckets(edge_of(hit)) == 0;
  for (const Trace hits : {result.trace, result.features.subspan(result.left_unfreed_blocks() ? 1 : 0)}) {
    for (const Hit hit : hits) tally.features += seen_.add_feature(hit);
  }
  // Otherwise it is only there to be checked for a leak.
  return entry.found() && tally.features > before;
}

void Finds::save(SeedId id, ByteView bytes) {
  const std::filesystem::path longer = std::exchange(entries_.values.at(id).file, {});
  if (!request_.inputs.empty()) {
    // One that was there before is not ours to remove later.
    std::error_code ignored;
    if (!std::filesystem::exists(request_.inputs.front() / sha1(bytes), ignored))
      entries_.values[id].file = add_to_corpus(request_.inputs.front(), bytes);
    std::filesystem::remove(longer, ignored);
  }
  added_ += longer.empty();
  print(longer.empty() ? "NEW" : "REDUCE", format(" L: %zu/%zu", bytes.size(), longest_));
}

std::uint64_t Finds::seconds() const {
  return static_cast<std::uint64_t>((std::chrono::steady_clock::now() - start_) / std::chrono::seconds{1});
}

std::uint64_t Finds::runs_per_second() const {
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start_;
  return static_cast<std::uint64_t>(static_cast<double>(tally.runs) / time.count());
}

void Finds::print(std::string_view event, const std::string& more) const {
  if (request_.flags.verbosity == 0) return;
  const std::string limit = event == "INITED" ? "" : format(" lim: %zu", max_length_);
  say(format("#%" PRIu64 "\t%-6s cov: %" PRIu64 " ft: %" PRIu64 " corp: %" PRIu64 "/%s%s exec/s: %" PRIu64
             " rss: %ldMb%s",
             tally.runs, std::string{event}.c_str(), tally.edges, tally.features, tally.entries,
             size_text(bytes_).c_str(), limit.c_str(), runs_per_second(), peak_megabytes(), more.c_str()));
}

void Finds::print_final_statistics(std::chrono::milliseconds slowest_run) const {
  say(format("stat::number_of_executed_units: %" PRIu64 "\n"
             "stat::average_exec_per_sec:     %" PRIu64 "\n"
             "stat::new_units_added:          %zu\n"
             "stat::slowest_unit_time_sec:    %ld\n"
             "stat::peak_rss_mb:              %ld",
             tally.runs, runs_per_second(), added_, static_cast<long>(slowest_run.count() / 1000),
             peak_megabytes()));
}

}  // namespace beagle::libfuzzer
