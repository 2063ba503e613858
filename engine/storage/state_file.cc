#include "engine/storage/state_file.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "engine/storage/folder_reader.h"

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

/// The first release kept what the stages knew of each entry in one section, with the queue's own.
void split_corpus_section(SavedState& state) {
  const auto old = state.extract("corpus");
  if (!old) return;
  StateWriter visited, trim, deterministic;
  for (StateReader in{old.mapped()}; !in.at_end();) {
    visited.put_flag(in.get_flag());
    trim.put_flag(in.get_flag());
    deterministic.put(in.get<std::uint8_t>());
    deterministic.put(in.get<std::uint32_t>());
    deterministic.put_list(in.get_list<std::uint8_t>());
  }
  state["visited"] = visited.bytes();
  state[stage_section("trim")] = trim.bytes();
  state[stage_section("deterministic")] = deterministic.bytes();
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
  split_corpus_section(state);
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

/// Calls `visit` on each field that is saved, all of which are numbers of 64 bits.
void for_each_saved(auto& status, auto visit) {
  for_each_field([&, left = kSavedFields](auto member, auto...) mutable {
    if constexpr (sizeof(status.*member) == sizeof(std::uint64_t)) {
      if (left-- > 0) visit(status.*member);
    }
  });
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

void save_counters(const Status& status, StateWriter& out) {
  for_each_saved(status, [&](auto field) { out.put(std::bit_cast<std::uint64_t>(field)); });
  out.put<std::uint64_t>(status.yields.size());
  for (const Yield& yield : status.yields) {
    out.put_text(yield.name);
    FieldWriter{out}(yield.runs, yield.finds);
  }
  out.put<std::uint64_t>(status.operators.size());
  for (const OperatorUse& use : status.operators) {
    out.put_text(use.name);
    FieldWriter{out}(use.uses, use.finds);
  }
}

Status saved_counters(const SavedState& state, const fs::path& folder) {
  Status status;
  if (const auto saved = state.find("counters"); saved != state.end()) {
    StateReader in{saved->second};
    const auto number = [&] { return in.get<std::uint64_t>(); };
    for_each_saved(status, [&]<typename T>(T& field) { field = std::bit_cast<T>(number()); });
    for (auto left = number(); left > 0; --left)
      status.yields.push_back({in.get_text(), {}, number(), number()});
    for (auto left = number(); left > 0; --left)
      status.operators.push_back({in.get_text(), number(), number()});
  } else if (holds_campaign(folder)) {
    const FuzzerStats stats{folder / kStatsFile};
    status.runs = stats.number("execs_done");
    status.cycles_done = stats.number("cycles_done");
    status.run_time = std::chrono::seconds{static_cast<std::uint32_t>(stats.number("run_time"))};
  }
  return status;
}

}  // namespace beagle
