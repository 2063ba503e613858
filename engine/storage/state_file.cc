#include "engine/storage/state_file.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/text_file.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMagic = 0x0a'53'45'4c'47'41'45'42;  // "BEAGLES\n"

/// FNV-1a on words, with the high half folded back so that every bit counts.
std::uint64_t checksum(ByteView bytes) {
  std::uint64_t sum = 0xcbf29ce484222325;
  for (std::size_t at = 0; at < bytes.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min<std::size_t>(8, bytes.size() - at));
    sum = (sum ^ word) * 0x100000001b3;
    sum ^= sum >> 32;
  }
  return sum;
}

SavedState decode_sections(ByteView bytes) {
  StateReader::require(bytes.size() >= 8);
  const ByteView body = bytes.first(bytes.size() - 8);
  StateReader::require(StateReader{bytes.last(8)}.get<std::uint64_t>() == checksum(body));
  StateReader in{body};
  StateReader::require(in.get<std::uint64_t>() == kMagic && in.get<std::uint32_t>() == kFormatVersion);
  SavedState state;
  while (!in.at_end()) {
    const std::string name = in.get_text();
    state[name] = in.get_list<std::uint8_t>();
  }
  return state;
}

void refuse_newer_format(ByteView bytes, const fs::path& path) {
  StateReader in{bytes};
  if (bytes.size() < 12 || in.get<std::uint64_t>() != kMagic) return;
  const auto version = in.get<std::uint32_t>();
  if (version <= kFormatVersion) return;
  throw UserError{{.problem = "Cannot resume from " + quote(path.native()) + ".",
                   .cause = format("A newer release wrote it, in format %u; this one reads format %u.",
                                   version, kFormatVersion),
                   .remedy = "Use that release, or start a campaign in a new folder with this one as -i."}};
}

/// Calls `visit` on each plain counter, in the order of the file.
template <typename AnyStatistics, typename Visit>
void for_each_counter(AnyStatistics& s, Visit visit) {
  for (auto* counter : {&s.random_seed, &s.runs, &s.runs_since_crash, &s.cycles_done, &s.cycles_without_finds,
                        &s.mutations, &s.stacked_finds, &s.selections, &s.selected_bytes,
                        &s.bytes_before_trim, &s.bytes_trimmed, &s.total_crashes, &s.total_timeouts}) {
    visit(*counter);
  }
  for (auto* date : {&s.last_find, &s.last_crash, &s.last_hang}) visit(*date);
}

/// Reads rows of a name and two numbers, and hands each to `take`.
template <typename Take>
void load_rows(StateReader& in, Take take) {
  for (auto count = in.get<std::uint64_t>(); count > 0; --count) {
    const std::string name = in.get_text();
    const auto first = in.get<std::uint64_t>();
    take(name, first, in.get<std::uint64_t>());
  }
}

void save_row(StateWriter& out, std::string_view name, std::uint64_t first, std::uint64_t second) {
  out.put_text(name);
  out.put(first);
  out.put(second);
}

}  // namespace

Bytes encode_state(const SavedState& state) {
  StateWriter out;
  out.put(kMagic);
  out.put(kFormatVersion);
  for (const auto& [name, bytes] : state) {
    out.put_text(name);
    out.put_list(bytes);
  }
  out.put(checksum(out.bytes()));
  return out.bytes();
}

SavedState read_state(const fs::path& path, CampaignObserver& observer) {
  std::error_code error;
  if (!fs::exists(path, error)) return {};
  const Bytes bytes = read_file(path);
  refuse_newer_format(bytes, path);
  try {
    return decode_sections(bytes);
  } catch (const UserError&) {
    observer.notice("The state in " + quote(path.native()) + " is damaged; rebuilding it from the queue.");
    return {};
  }
}

void save_counters(const Statistics& statistics, StateWriter& out) {
  for_each_counter(statistics, [&](auto counter) { out.put(counter); });
  out.put<std::int64_t>(statistics.run_time.count());
  out.put<std::int64_t>(statistics.timeout.count());
  out.put<std::uint64_t>(kStageCount);
  for (std::size_t i = 0; i < kStageCount; ++i) {
    save_row(out, name_of(static_cast<Stage>(i)), statistics.stages[i].runs, statistics.stages[i].finds);
  }
  out.put<std::uint64_t>(statistics.operators.size());
  for (const OperatorUse& use : statistics.operators) save_row(out, use.name, use.uses, use.finds);
}

void load_counters(Statistics& statistics, StateReader& in) {
  for_each_counter(statistics, [&](auto& counter) { in.get(counter); });
  statistics.run_time = std::chrono::milliseconds{in.get<std::int64_t>()};
  statistics.timeout = std::chrono::milliseconds{in.get<std::int64_t>()};
  load_rows(in, [&](const std::string& name, std::uint64_t runs, std::uint64_t finds) {
    for (std::size_t i = 0; i < kStageCount; ++i) {
      if (name == name_of(static_cast<Stage>(i))) statistics.stages[i] = {runs, finds};
    }
  });
  load_rows(in, [&](const std::string& name, std::uint64_t uses, std::uint64_t finds) {
    for (OperatorUse& use : statistics.operators) {
      if (name == use.name) use = {.name = name, .uses = uses, .finds = finds};
    }
  });
}

void recover_counters(Statistics& statistics, const fs::path& fuzzer_stats) {
  std::error_code error;
  if (!fs::is_regular_file(fuzzer_stats, error)) return;
  for (const std::string& line : text_lines(read_file(fuzzer_stats))) {
    const std::size_t colon = line.find(": ");
    if (colon == std::string::npos) continue;
    const auto read = [&](std::string_view key, auto& value) {
      if (line.starts_with(key)) std::from_chars(line.data() + colon + 2, line.data() + line.size(), value);
    };
    std::uint32_t seconds = 0;
    read("execs_done ", statistics.runs);
    read("cycles_done ", statistics.cycles_done);
    read("run_time ", seconds);
    if (seconds != 0) statistics.run_time = std::chrono::seconds{seconds};
  }
}

}  // namespace beagle
