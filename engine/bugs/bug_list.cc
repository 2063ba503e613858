#include "engine/bugs/bug_list.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/text_file.h"
#include "engine/bugs/records.h"
#include "engine/storage/test_files.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kFormatVersion = 1;

std::set<std::string> set_of(const Json& json) {
  const std::vector<std::string> texts = json.texts();
  return {texts.begin(), texts.end()};
}

/// Gives false if the file is damaged.
bool read_list(BugList& list) {
  const fs::path path = list.folder / "bugs.json";
  if (std::error_code error; !fs::exists(path, error)) return true;
  const Json json = json_in(path);
  if (json["version"].number() == 0) return false;
  if (json["version"].number() > kFormatVersion) {
    throw UserError{{.problem = "Cannot read " + quote(path.native()) + ".",
                     .cause = "A newer version of Beagle wrote it.",
                     .remedy = "Use that version, or move the file away."}};
  }
  list.usual = invocation_from_json(json["target"]);
  for (const Json& pair : json["successors"].items())
    list.successors[pair["program"].text()] = pair["successor"].text();
  list.unexamined = {json["unexamined_crashes"].number(), json["unexamined_hangs"].number(),
                     json["unexamined_timeouts"].number(), json["unexamined_entries"].number()};
  list.leak_checks = json["leak_checks"].number();
  const auto take = [](std::size_t& count, std::size_t part) { count -= std::min(count, part); };
  take(list.unexamined.crashes, list.unexamined.timeouts);
  for (const Json& group : json["not_checked"].items()) {
    list.not_checked[group["reason"].text()] = set_of(group["inputs"]);
    take(list.unexamined.crashes, group["inputs"].items().size());
  }
  if (!json["harmless"].null()) list.harmless = set_of(json["harmless"]);
  bool sound = true;
  for (const Json& entry : json["bugs"].items()) {
    Bug bug = bug_from_json(entry, list.usual);
    const bool whole = is_bug_id(bug.id) && !bug.fault.kind.empty() && !bug.fault.signature.empty();
    if (whole) list.bugs.push_back(std::move(bug));
    sound &= whole;
  }
  return sound;
}

/// Adds the bugs that have a folder and are not listed, and gives their number.
std::size_t add_unlisted(BugList& list) {
  std::error_code error;
  if (!fs::is_directory(list.folder / "bugs", error)) return 0;
  std::set<std::string> listed;
  for (const Bug& bug : list.bugs) listed.insert(bug.id);
  const std::size_t before = list.bugs.size();
  for (const fs::path& folder : list_folder(list.folder / "bugs")) {
    const std::string id = folder.filename();
    if (!is_bug_id(id) || listed.contains(id) || !fs::exists(folder / "input", error)) continue;
    Bug bug = bug_from_json(json_in(folder / "bug.json"), list.usual);
    if (bug.id != id) bug = bug_from_report(id, as_text(contents_of(folder / "report.txt")));
    if (!list.usual.known()) list.usual = bug.invocation;
    list.bugs.push_back(std::move(bug));
  }
  return list.bugs.size() - before;
}

BugList read_folder(const fs::path& folder, bool strict) {
  BugList list{folder};
  const std::string name = quote((folder / "bugs.json").native());
  const bool sound = read_list(list);
  if (!sound && strict) {
    throw UserError{{.problem = "Cannot read " + name + ".",
                     .cause = "It is damaged, or is not Beagle's.",
                     .remedy = "Run afl-triage on the folder, which rebuilds it from bugs/."}};
  }
  const std::size_t added = add_unlisted(list);
  std::error_code error;
  if (!sound || added > 0) {
    const char* const state = !sound                                    ? "damaged"
                              : fs::exists(folder / "bugs.json", error) ? "incomplete"
                                                                        : "missing";
    list.notes.push_back(name + " was " + state + ", so the list was rebuilt with " +
                         count_of(added, "bug", "bugs") + " from bugs/.");
  }
  for (Bug& bug : list.bugs)
    bug.input =
        with_stored_options(list.folder_of(bug) / "input", contents_of(list.folder_of(bug) / "input"));
  return list;
}

/// Faults of one bug have one of these in common. The likeliest comes first.
std::vector<std::string> keys_of(const Fault& fault) {
  std::vector<std::string> keys{fault.signature};
  for (const std::string& function : fault.cycle) keys.push_back("cycle " + function);
  if (fault.site.line != 0) keys.push_back("function " + short_name(fault.site.function));
  return keys;
}

}  // namespace

void Unexamined::count(Suspect::Record record) {
  using enum Suspect::Record;
  ++(record == kHung ? hangs : record == kTimedOut ? timeouts : record == kQueued ? entries : crashes);
}

BugList BugList::load(const fs::path& folder) { return read_folder(folder, true); }

BugList BugList::load_and_mend(const fs::path& folder) { return read_folder(folder, false); }

std::string BugList::name_of(const fs::path& file) const {
  const fs::path whole = fs::absolute(file).lexically_normal();
  const fs::path inside = whole.lexically_relative(fs::absolute(folder).lexically_normal());
  return printable((inside.empty() || *inside.begin() == ".." ? whole : inside).native());
}

std::vector<const Bug*> BugList::by_severity() const {
  std::vector<const Bug*> order(bugs.size());
  std::ranges::transform(bugs, order.begin(), [](const Bug& bug) { return &bug; });
  std::ranges::sort(order, {}, [](const Bug* bug) {
    return std::tie(bug->gone, bug->fault.effect, bug->fault.site.file, bug->fault.site.line, bug->id);
  });
  return order;
}

std::vector<std::string> BugList::gaps() const {
  std::map<std::string, std::string> subjects;
  std::map<std::string, std::size_t> bug_counts;
  for (const Bug& bug : bugs) {
    if (!bug.not_checked.empty())
      subjects[bug.not_checked] = count_of(++bug_counts[bug.not_checked], "bug", "bugs");
  }
  for (const auto& [reason, names] : not_checked) {
    std::string& subject = subjects[reason];
    subject += (subject.empty() ? "" : " and ") + count_of(names.size(), "input", "inputs");
  }
  std::vector<std::string> lines;
  lines.reserve(subjects.size() + 1);
  for (const auto& [reason, subject] : subjects)
    lines.push_back(subject + " not checked: " + printable(reason));
  if (unexamined.total() == 0) return lines;
  std::string left = count_of(unexamined.crashes, "crash", "crashes");
  if (unexamined.timeouts > 0) left += ", " + count_of(unexamined.timeouts, "timeout", "timeouts");
  if (unexamined.entries > 0)
    left += ", " + count_of(unexamined.entries, "queue entry", "queue entries") + " for leaks";
  lines.push_back("Not looked at yet: " + left + " and " + count_of(unexamined.hangs, "hang", "hangs") + ".");
  return lines;
}

bool BugList::counts(const Bug& bug) const {
  const Sanitizers& seen_by =
      bug.invocation.through.empty() ? bug.invocation.build.sanitizers : bug.invocation.through;
  const auto named = [&](Sanitizer each) { return seen_by.has(each) && usual.checking.named.has(each); };
  return !is_advisory(bug.fault, bug.invocation) || std::ranges::any_of(kAllSanitizers, named);
}

bool BugList::incomplete() const {
  const auto is_hang = [](const Bug& bug) { return !bug.gone && bug.fault.kind == kHang; };
  // One slow loop makes more files than there is time to look at, and being listed must excuse them.
  const std::size_t excused = std::ranges::any_of(bugs, is_hang) ? unexamined.hangs : 0;
  return unexamined.total() > excused || !not_checked.empty() ||
         std::ranges::any_of(bugs,
                             [this](const Bug& bug) { return !bug.not_checked.empty() && counts(bug); });
}

void BugList::save() const {
  // A reader that knows only "unexamined_crashes" must not take the list for complete.
  std::size_t crashes = unexamined.crashes + unexamined.timeouts;
  for (const auto& [reason, names] : not_checked) crashes += names.size();
  const auto group = [](const auto& entry) {
    return Json::object({{"reason", entry.first}, {"inputs", Json::strings(entry.second)}});
  };
  const auto succession = [](const auto& entry) {
    return Json::object({{"program", entry.first}, {"successor", entry.second}});
  };
  Json json = Json::object({{"version", kFormatVersion},
                            {"target", to_json(usual)},
                            {"successors", Json::array(successors, succession)},
                            {"unexamined_crashes", crashes},
                            {"unexamined_hangs", unexamined.hangs},
                            {"unexamined_timeouts", unexamined.timeouts},
                            {"unexamined_entries", unexamined.entries},
                            {"leak_checks", leak_checks},
                            {"not_checked", Json::array(not_checked, group)},
                            {"harmless", harmless ? Json::strings(*harmless) : Json{}}});
  json.add("bugs", Json::array(by_severity(), [&](const Bug* bug) { return to_json(*bug, usual); }));
  write_file_atomically(folder / "bugs.json", as_bytes(json.dump()));
}

void BugList::save(const Bug& bug) const {
  save_report(bug);
  write_test(folder_of(bug) / "input", bug.input);
}

void BugList::save_report(const Bug& bug) const {
  const fs::path place = folder_of(bug);
  std::error_code error;
  fs::create_directories(place, error);
  if (error) throw system_failure("make the folder " + quote(place.native()), error.value());
  write_file_atomically(place / "bug.json", as_bytes(to_json(bug, usual).dump()));
  write_file_atomically(place / "report.txt", as_bytes(report_text(bug)));
}

void BugIndex::add(const Bug& bug, std::size_t place) {
  for (const std::string& key : keys_of(bug.fault)) places_[key].insert(place);
  places_["id " + bug.id].insert(place);
}

std::optional<std::size_t> BugIndex::find(const std::vector<Bug>& bugs, const Fault& fault) const {
  for (const std::string& key : keys_of(fault)) {
    const auto places = places_.find(key);
    if (places == places_.end()) continue;
    for (const std::size_t place : places->second) {
      if (same_bug(bugs[place].fault, fault)) return place;
    }
  }
  return std::nullopt;
}

std::optional<std::size_t> BugIndex::find(const std::string& id) const {
  const auto places = places_.find("id " + id);
  return places == places_.end() ? std::nullopt : std::optional{*places->second.begin()};
}

}  // namespace beagle
