#include "engine/triage/bug_list.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/text_file.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kFormatVersion = 1;
constexpr std::size_t kLargestFile = 256U << 20;

Json to_json(const TargetOptions& target, const fs::path& directory) {
  return Json::object(
      {{"command", Json::strings(target.command)},
       {"directory", directory.native()},
       {"environment", Json::strings(target.environment)},
       {"qemu", target.emulated},
       {"input_file", target.input_file ? Json{target.input_file->native()} : Json{}},
       {"memory_limit", target.memory_limit ? Json{*target.memory_limit} : Json{}},
       {"resident_limit", target.resident_limit},
       {"crash_exit_code", target.crash_exit_code ? Json{*target.crash_exit_code & 0xff} : Json{}}});
}

TargetOptions target_from_json(const Json& json) {
  TargetOptions target{.command = json["command"].texts(), .environment = json["environment"].texts()};
  target.emulated = json["qemu"].number() != 0;
  if (const Json& path = json["input_file"]; !path.null()) target.input_file = path.text();
  if (const Json& limit = json["memory_limit"]; !limit.null()) target.memory_limit = limit.number();
  if (const Json& limit = json["resident_limit"]; !limit.null()) target.resident_limit = limit.number();
  if (const Json& code = json["crash_exit_code"]; !code.null())
    target.crash_exit_code = static_cast<int>(code.number());
  return target;
}

/// Nothing if the file is damaged.
std::optional<BugList> read_list(const fs::path& folder) {
  BugList list{folder};
  const fs::path path = folder / "bugs.json";
  std::error_code error;
  if (!fs::exists(path, error)) return list;
  const Json json = Json::parse(as_text(read_small_file(path, kLargestFile))).value_or(Json{});
  if (json["version"].number() == 0) return std::nullopt;
  if (json["version"].number() > kFormatVersion) {
    throw UserError{{.problem = "Cannot read " + quote(path.native()) + ".",
                     .cause = "A newer version of Beagle wrote it.",
                     .remedy = "Use that version, or move the file away."}};
  }
  list.target = target_from_json(json["target"]);
  list.directory = json["target"]["directory"].text();
  list.unexamined_crashes = json["unexamined_crashes"].number();
  list.unexamined_hangs = json["unexamined_hangs"].number();
  for (const Json& entry : json["bugs"].items()) {
    Bug& bug = list.bugs.emplace_back(bug_from_json(entry));
    if (!is_bug_id(bug.id)) return std::nullopt;
    const fs::path input = list.folder_of(bug) / "input";
    if (fs::is_regular_file(input, error)) bug.input = read_small_file(input, kLargestFile);
  }
  return list;
}

}  // namespace

BugList BugList::load(const fs::path& folder) {
  if (std::optional<BugList> list = read_list(folder)) return std::move(*list);
  throw UserError{{.problem = "Cannot read " + quote((folder / "bugs.json").native()) + ".",
                   .cause = "It is damaged, or is not Beagle's.",
                   .remedy = "Run afl-triage on the folder, with the target's command, to make it anew."}};
}

BugList BugList::load_if_sound(const fs::path& folder) { return read_list(folder).value_or(BugList{folder}); }

std::vector<const Bug*> BugList::by_severity() const {
  std::vector<const Bug*> order(bugs.size());
  std::ranges::transform(bugs, order.begin(), [](const Bug& bug) { return &bug; });
  std::ranges::sort(order, {}, [](const Bug* bug) {
    return std::tie(bug->gone, bug->fault.effect, bug->fault.site.file, bug->fault.site.line, bug->id);
  });
  return order;
}

void BugList::save() const {
  const Json json =
      Json::object({{"version", kFormatVersion},
                    {"target", to_json(target, directory)},
                    {"unexamined_crashes", unexamined_crashes},
                    {"unexamined_hangs", unexamined_hangs},
                    {"bugs", Json::array(by_severity(), [](const Bug* bug) { return to_json(*bug); })}});
  write_file_atomically(folder / "bugs.json", as_bytes(json.dump()));
}

void BugList::save(const Bug& bug) const {
  const fs::path place = folder_of(bug);
  std::error_code error;
  fs::create_directories(place, error);
  if (error) throw system_failure("make the folder " + quote(place.native()), error.value());
  write_file_atomically(place / "input", bug.input);
  write_file_atomically(place / "report.txt", as_bytes(report_text(bug)));
}

}  // namespace beagle
