// The schedulers' state file: a signature and a version, then for the seed, energy and mutation scheduler its
// name, its own bytes and their checksum.

#include <array>

#include "base/text.h"
#include "schedulers/registry.h"

namespace beagle {
namespace {

constexpr std::string_view kSignature = "beagle schedulers";
constexpr std::uint32_t kFormatVersion = 1;

struct Role {
  std::string_view title;
  Scheduler* scheduler;
};

std::array<Role, 3> roles_of(const Schedulers& schedulers) {
  return {{{"seed", schedulers.seed.get()},
           {"energy", schedulers.energy.get()},
           {"mutation", schedulers.mutation.get()}}};
}

/// FNV-1a.
std::uint64_t checksum(ByteView bytes) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const std::uint8_t byte : bytes) hash = (hash ^ byte) * 0x100000001B3U;
  return hash;
}

/// Gives the reason if the scheduler's part cannot be used.
std::optional<std::string> load_part(Scheduler& scheduler, StateReader& file) {
  try {
    const std::string name = file.get_text();
    const Bytes bytes = file.get_list<std::uint8_t>();
    StateReader::require(file.get<std::uint64_t>() == checksum(bytes));
    if (!scheduler.resumes(name)) return "the campaign used " + quote(name) + " before";
    StateReader part{bytes};
    scheduler.load(part);
    return std::nullopt;
  } catch (const UserError&) {
    return "its saved state is damaged or does not fit";
  }
}

/// Gives the reason if the file cannot be used.
std::optional<std::string> read_header(StateReader& file) {
  try {
    StateReader::require(file.get_text() == kSignature);
    const auto version = file.get<std::uint32_t>();
    if (version == kFormatVersion) return std::nullopt;
    return format("their saved state has format %u, and this version reads format %u", version,
                  kFormatVersion);
  } catch (const UserError&) {
    return "their saved state is missing or damaged";
  }
}

}  // namespace

Bytes save_schedulers(const Schedulers& schedulers) {
  StateWriter file;
  file.put_text(kSignature);
  file.put(kFormatVersion);
  for (const Role& role : roles_of(schedulers)) {
    StateWriter part;
    role.scheduler->save(part);
    file.put_text(role.scheduler->name());
    file.put_list(part.bytes());
    file.put(checksum(part.bytes()));
  }
  return file.bytes();
}

std::vector<std::string> load_schedulers(Schedulers& schedulers, ByteView saved) {
  StateReader file{saved};
  if (const auto reason = read_header(file)) return {"The schedulers start afresh: " + *reason + "."};
  std::vector<std::string> notices;
  for (const auto& [title, scheduler] : roles_of(schedulers)) {
    if (const auto reason = load_part(*scheduler, file)) {
      notices.push_back("The " + std::string{title} + " scheduler " + quote(scheduler->name()) +
                        " starts afresh: " + *reason + ".");
    }
  }
  return notices;
}

}  // namespace beagle
