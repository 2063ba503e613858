#include "engine/bugs/sarif.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/text.h"
#include "base/version.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kGapRule = "not-checked";

std::string uri_of(const fs::path& path, const fs::path& root) {
  const fs::path relative = path.is_absolute() ? path.lexically_relative(root) : path;
  const bool inside = path.is_relative() || (!relative.empty() && *relative.begin() != "..");
  std::string uri = inside ? "" : "file://";
  for (const std::uint8_t byte : as_bytes((inside ? relative : path).native())) {
    const auto c = static_cast<char>(byte);
    const bool plain = std::isalnum(byte) != 0 || std::string_view{"/._-~"}.find(c) != std::string_view::npos;
    uri += plain ? std::string{c} : format("%%%02X", byte);
  }
  return uri;
}

/// In a message, square brackets would make a link.
Json message(const std::string& text) {
  std::string escaped;
  for (const char c : text) escaped += c == '[' || c == ']' ? std::string{'\\', c} : std::string{c};
  return Json::object({{"text", escaped}});
}

Json location(const Frame& frame, const fs::path& root) {
  Json physical =
      Json::object({{"artifactLocation",
                     Json::object({{"uri", uri_of(frame.line != 0 ? frame.file : frame.module, root)}})}});
  // Code scanning needs a line even of a file that has none.
  physical.add("region", Json::object({{"startLine", std::max(frame.line, 1U)}}));
  Json result = Json::object({{"physicalLocation", physical}});
  if (!frame.function.empty()) {
    result.add("logicalLocations",
               Json::array({Json::object({{"name", printable(frame.function)}, {"kind", "function"}})}));
  }
  return result;
}

/// Code scanning takes a result's severity from its rule, so a kind that can be a read or a write has two.
std::string rule_id(const Fault& fault) {
  return fault.kind + (fault.effect == Effect::kRead && kind_text(fault) != fault.kind ? "/read" : "");
}

Json rule(const std::string& id, const Fault& fault) {
  const std::string kind = kind_text(fault);
  const std::string_view severity = severity_of(fault);
  // The middle of each of GitHub's bands.
  const char* const score = severity == "high" ? "8.0" : severity == "medium" ? "5.5" : "2.0";
  return Json::object(
      {{"id", id},
       {"shortDescription", message("Fuzzing found: " + kind)},
       {"fullDescription", message("An input that fuzzing found makes the program fail with: " + kind + ".")},
       {"help",
        message("Run the command in the message to see the fault. The input and a report with the stack are "
                "in the campaign's bugs folder. After a fix, afl-triage tells whether the bug is gone.")},
       {"properties",
        Json::object({{"tags", Json::array({Json{"security"}})}, {"security-severity", score}})}});
}

/// A result, since code scanning shows nothing else.
Json gap_result(const std::string& gap, const Frame& place, const fs::path& root) {
  return Json::object({{"ruleId", kGapRule},
                       {"level", "error"},
                       {"message", message(gap)},
                       {"locations", Json::array({location(place, root)})}});
}

Json gap_rule() {
  return Json::object({{"id", kGapRule},
                       {"shortDescription", message("Fuzzing left something not checked")},
                       {"fullDescription", message("Some findings have no verdict, so bugs may be missing.")},
                       {"help", message("Remove the cause that the message names, and run afl-triage.")}});
}

/// Gives the lines that were reached, by file.
Json add_change(const ChangeReach& change, const fs::path& root, Json& rules, Json& results) {
  constexpr std::string_view kRule = "changed-line-not-reached";
  rules.push(Json::object({{"id", kRule},
                           {"shortDescription", message("Fuzzing never reached a changed line")},
                           {"fullDescription", message("No input ran this line, so it was not tested.")},
                           {"help", message("Add a seed, an option or a harness that leads there.")}}));
  Json reached = Json::array();
  for (const auto& [path, file] : change.files) {
    for (const LineRange range : ranges_of(file.missed)) {
      results.push(Json::object(
          {{"ruleId", kRule},
           {"level", "note"},
           {"message", message("No input reached this change (" + range.text() + ").")},
           {"locations", Json::array({location({.module = {}, .file = path, .line = range.first}, root)})}}));
    }
    reached.push(
        Json::object({{"uri", uri_of(path, root)},
                      {"lines", Json::array(file.reached, [](std::uint32_t line) { return Json{line}; })}}));
  }
  return reached;
}

Json result(const Bug& bug, bool counts, const fs::path& input, const fs::path& root) {
  const Fault& fault = bug.fault;
  // Code scanning refuses a result without a location.
  const Frame site = fault.site.module.empty() ? Frame{input} : fault.site;
  const Json frames = Json::array(fault.stack, [&](const Frame& frame) {
    return Json::object({{"location", location(frame, root)}, {"module", frame.module}});
  });
  const std::string doubt =
      bug.not_checked.empty() ? "" : " (not checked: " + printable(bug.not_checked) + ")";
  return Json::object(
      {{"ruleId", rule_id(fault)},
       {"level", fault.effect == Effect::kResource || !counts ? "warning" : "error"},
       {"message", message(headline(fault) + doubt + ". To reproduce: " + printable(bug.command))},
       {"locations", Json::array({location(site, root)})},
       {"stacks", Json::array({Json::object({{"frames", frames}})})},
       {"partialFingerprints", Json::object({{"beagleBug/v1", bug.id}})},
       {"properties", Json::object({{"severity", severity_of(fault)}})}});
}

}  // namespace

std::string sarif_log(const BugList& list, const KnownBugs& known, const fs::path& root,
                      const std::function<fs::path(const Bug&)>& input_of,
                      const std::optional<ChangeReach>& change) {
  std::set<std::string> ids;
  Json rules = Json::array();
  Json results = Json::array();
  for (const Bug* bug : list.by_severity()) {
    if (bug->gone || known.holds(*bug)) continue;
    if (const std::string id = rule_id(bug->fault); ids.insert(id).second) rules.push(rule(id, bug->fault));
    Json entry = result(*bug, list.counts(*bug), input_of(*bug), root);
    if (change) entry.add("baselineState", bug->is_new ? "new" : "unchanged");
    results.push(entry);
  }
  if (list.incomplete()) {
    rules.push(gap_rule());
    for (const std::string& gap : list.gaps())
      results.push(gap_result(gap, {list.folder / "bugs.json"}, root));
  }
  Json run = Json::object({});
  if (change) {
    run.add("properties", Json::object({{"change", change->headline()},
                                        {"changedLinesReached", add_change(*change, root, rules, results)}}));
  }
  const Json driver = Json::object({{"name", "Beagle"}, {"version", kVersion}, {"rules", rules}});
  run.add("tool", Json::object({{"driver", driver}}));
  run.add("results", results);
  return Json::object({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                       {"version", "2.1.0"},
                       {"runs", Json::array({run})}})
      .dump();
}

}  // namespace beagle
