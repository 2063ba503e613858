#include "tools/triage/gate.h"

#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "engine/bugs/replay_command.h"
#include "engine/bugs/sarif.h"
#include "tools/cli/layout.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using Value = const OptionValue&;

constexpr int kBugsFound = 2;

}  // namespace

std::vector<Option> Gate::options() {
  return {
      {"--fail-on-crash", "", "exit with status 2 for a bug that is not known, or anything not checked",
       [this](Value) { fail_on_crash = true; }},
      {"--fail-on-new", "", "the same, but not for the bugs that the folder listed before the last campaign",
       [this](Value) { fail_on_new = true; }},
      {.name = "--known-bugs",
       .value = "FILE",
       .help = "bugs to ignore, one a line: an id, or 'KIND in FUNCTION'",
       .apply = [this](Value v) { known.read(v.text()); },
       .repeatable = true},
      {"--sarif", "FILE", "write the bugs there as SARIF, for code scanning",
       [this](Value v) { sarif = output_file(v); }},
  };
}

std::string Gate::shown(const fs::path& path) const {
  const fs::path relative = (root / path).lexically_normal().lexically_relative(root);
  return pasteable((relative.empty() || *relative.begin() == ".." ? path : relative).native());
}

std::string Gate::age_of(const Bug& bug) const {
  if (bug.gone || (!change && !fail_on_new)) return {};
  return bug.is_new ? " (new)" : " (from before)";
}

std::string Gate::change_text() const {
  constexpr std::size_t kFilesShown = 10, kWidth = 100;
  if (!change) return {};
  std::string text = change->headline() + "\n";
  for (const auto& [label, member] : {std::pair{"reached      ", &ChangeReach::File::reached},
                                      {"never reached", &ChangeReach::File::missed}}) {
    std::size_t files = 0;
    for (const auto& [path, file] : change->files) {
      std::vector<std::string> ranges;
      std::ranges::transform(ranges_of(file.*member), std::back_inserter(ranges), &LineRange::text);
      if (!ranges.empty() && ++files <= kFilesShown)
        text += format("  %s  %s:%s\n", label, shown(path).c_str(), clip(join(ranges, ", "), kWidth).c_str());
    }
    if (files > kFilesShown)
      text += format("  %s  more in %zu files; see afl-report\n", label, files - kFilesShown);
  }
  return text;
}

std::string bug_line(const Bug& bug) {
  return bug.id + "  " + pad_right(bug.gone ? "gone" : severity_of(bug.fault), 6) + "  " +
         headline(bug.fault);
}

std::string Gate::summary(const BugList& list, const Terminal& terminal, const BugHomes& homes) const {
  std::string lines;
  std::set<std::string> notes;
  std::size_t open = 0;
  for (const Bug* bug : list.by_severity()) {
    const bool ignored = !bug->gone && known.holds(*bug);
    const Ink ink = bug->gone ? Ink::kGood : ignored ? Ink::kDim : Ink::kBad;
    lines += "  " + terminal.paint(ink, bug_line(*bug)) + (ignored ? " (known)" : "") + age_of(*bug);
    if (!bug->gone && bug->invocation.known() && bug->invocation.target.command != list.usual.target.command)
      lines += " (by " + printable(shell_line(bug->invocation.target.command)) + ")";
    if (!bug->gone && !bug->invocation.through.empty())
      lines += " (" + join(bug->invocation.through.names(), "+") + " check)";
    if (can_fail() && !bug->gone && !ignored && !list.counts(*bug))
      notes.insert(
          "What only a check shows fails the gate if it is a bad access, or --sanitizers names the check.");
    if (!bug->also_at.empty())
      lines += " (and " + count_of(bug->also_at.size(), "other place", "other places") + ")";
    if (!bug->not_checked.empty()) lines += " (not checked)";
    if (!bug->gone && bug->reproduced < bug->tries) lines += " (" + reliability_text(*bug) + ")";
    if (!homes.empty()) {
      lines += " (in " + shown((homes.contains(bug->id) ? homes.at(bug->id) : list.folder) / "bugs") + ")";
    }
    lines += "\n";
    open += !bug->gone;
    if (!bug->gone && !bug->fault.missing.empty()) notes.insert(printable(bug->fault.missing));
  }
  std::string text = change_text();
  for (const std::string& note : list.notes) text += note + "\n";
  if (open > 0) {
    text += count_of(open, "bug", "bugs") + ", with " + (open == 1 ? "its" : "each one's") +
            " input and report in " + (homes.empty() ? shown(list.folder / "bugs") : "the folder named") +
            ":\n";
  } else if (!lines.empty()) {
    text += list.incomplete() ? "The listed bugs are gone:\n" : "Every bug is gone:\n";
  }
  text += lines;
  for (const std::string& note : notes) text += "Note: " + note + "\n";
  for (const std::string& gap : list.gaps()) text += terminal.paint(Ink::kWarning, gap) + "\n";
  if (list.unexamined.total() > 0) text.insert(text.size() - 1, " Run: afl-triage " + shown(list.folder));
  return text;
}

int Gate::close(const BugList& list, const BugHomes& homes) const {
  if (sarif) {
    const CampaignBugs bugs{list, homes};
    const auto input_of = [&](const Bug& bug) { return bugs.input_of(bug); };
    publish_file(*sarif, as_bytes(sarif_log(list, known, root, input_of, change)));
  }
  const auto fails = [&](const Bug& bug) {
    return !bug.gone && list.counts(bug) && !known.holds(bug) && (fail_on_crash || bug.is_new);
  };
  return can_fail() && (list.incomplete() || std::ranges::any_of(list.bugs, fails)) ? kBugsFound : 0;
}

fs::path output_file(const OptionValue& value) {
  std::error_code error;
  fs::path path = fs::absolute(value.text(), error);
  if (error || !path.has_filename() || fs::is_directory(path, error)) {
    throw value.invalid("the name of a file", "Add a file's name to the folder.");
  }
  fs::create_directories(path.parent_path(), error);
  if (error || ::access(path.parent_path().c_str(), W_OK) != 0) {
    throw system_failure("write " + quote(value.text()), error ? error.value() : errno);
  }
  return path;
}

ParsedArguments parse_around_folder(const CommandTable& table, std::span<const std::string> arguments,
                                    fs::path& folder) {
  ParsedArguments parsed = parse_arguments(table, arguments);
  const std::size_t first = arguments.size() - parsed.operands.size();
  if (parsed.reply || parsed.operands.empty() || !folder.empty() ||
      (first > 0 && arguments[first - 1] == "--")) {
    return parsed;
  }
  folder = arguments[first];
  return parse_arguments(table, arguments.subspan(first + 1));
}

}  // namespace beagle
