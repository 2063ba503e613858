#include "engine/bugs/origins.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/elf_file.h"
#include "base/files.h"
#include "base/text_file.h"
#include "engine/bugs/records.h"
#include "engine/bugs/suspects.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRecord = ".state/invocations";

/// The same after -j has moved a lone campaign into its first worker's folder.
std::string key_of(const fs::path& file) { return file.parent_path().filename() / file.filename(); }

/// The starts, oldest first. Each but the last names its files. AFL, and Beagle before it kept a record,
/// leave only the last command.
std::vector<Json> starts_in(const fs::path& instance) {
  const fs::path home = team_home(instance);
  for (const fs::path& folder : {instance, home}) {
    if (const Json record = json_in(folder / kRecord); !record.items().empty()) return record.items();
  }
  const std::vector<std::string> command = text_lines(contents_of(instance / "cmdline"));
  for (const fs::path& folder : {instance, home}) {
    const Json target = json_in(folder / "bugs.json")["target"];
    const std::vector<std::string> listed = target["command"].texts();
    if (!listed.empty() && (command.empty() || listed == command))
      return {Json::object({{"target", target}})};
  }
  if (command.empty()) return {};
  return {Json::object({{"target", Json::object({{"command", Json::strings(command)}})}})};
}

/// Whether the name of `assignment` is one of the strings in `constants`.
bool is_named(std::string_view constants, const std::string& assignment) {
  const std::string name = assignment.substr(0, assignment.find('=')) + '\0';
  for (std::size_t at = 0; name.size() > 2 && (at = constants.find(name, at)) != std::string::npos; ++at) {
    const auto before = static_cast<unsigned char>(at == 0 ? 0 : constants[at - 1]);
    if (std::isalnum(before) == 0 && before != '_') return true;
  }
  return false;
}

}  // namespace

void Origins::record(const fs::path& home, std::span<const fs::path> instances,
                     const Invocation& invocation) {
  const std::string constants = ElfFile{invocation.program()}.section(".rodata");
  Variables inherited = invocation.inherited.value_or(Variables{});
  std::erase_if(inherited, [&](const std::string& variable) {
    return !steers_runtime(variable) && !is_named(constants, variable);
  });
  const Json start = Json::object({{"target", to_json(invocation)}, {"inherited", Json::strings(inherited)}});

  std::vector<Json> starts = starts_in(home);
  if (!starts.empty() && starts.back().dump() == start.dump()) return;
  if (!starts.empty()) {
    std::set<std::string> files;
    for (const Suspect& suspect : saved_findings(home)) files.insert(key_of(suspect.path));
    for (const fs::path& instance : instances) {
      if (team_home(instance) / "" != home / "") continue;
      for (const Suspect& suspect : saved_findings(instance)) files.insert(key_of(suspect.path));
    }
    for (const Json& earlier : starts) {
      for (const Json& file : earlier["files"].items()) files.erase(file.text());
    }
    starts.back().add("files", Json::strings(files));
    if (files.empty()) starts.pop_back();
  }
  starts.push_back(start);
  write_file_atomically(home / kRecord, as_bytes(Json::array(std::move(starts)).dump()));
}

void Origins::forget_variables(const fs::path& home, const std::set<std::string>& needed) {
  const auto without_them = [&](const Json& start) {
    Variables inherited = start["inherited"].texts();
    std::erase_if(inherited,
                  [&](const std::string& each) { return !steers_runtime(each) && !needed.contains(each); });
    Json kept = Json::object({{"target", start["target"]},
                              {"inherited", start["inherited"].null() ? Json{} : Json::strings(inherited)}});
    if (!start["files"].null()) kept.add("files", start["files"]);
    return kept;
  };
  write_file_atomically(home / kRecord, as_bytes(Json::array(starts_in(home), without_them).dump()));
}

const Origins::Starts& Origins::starts_of(const fs::path& instance) {
  const auto [entry, added] = instances_.try_emplace(instance);
  Starts& starts = entry->second;
  if (!added) return starts;
  for (const Json& start : starts_in(instance)) {
    Invocation invocation = invocation_from_json(start["target"]);
    if (!invocation.known()) continue;
    if (!start["inherited"].null()) invocation.inherited = start["inherited"].texts();
    starts.latest = std::make_shared<const Invocation>(std::move(invocation));
    for (const Json& file : start["files"].items()) starts.earlier_files[file.text()] = starts.latest;
  }
  return starts;
}

std::shared_ptr<const Invocation> Origins::of_file(const fs::path& file) {
  const fs::path folder = file.parent_path();
  const bool kept = folder.native().ends_with(kUnexaminedFolder);
  if (!kept && !is_shelf(folder)) return nullptr;
  const Starts& starts = starts_of(kept ? folder.parent_path().parent_path() : folder.parent_path());
  const auto earlier = starts.earlier_files.find(key_of(file));
  return earlier == starts.earlier_files.end() ? starts.latest : earlier->second;
}

std::shared_ptr<const Invocation> Origins::latest(const fs::path& instance) {
  return starts_of(instance).latest;
}

}  // namespace beagle
