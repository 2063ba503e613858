#include "engine/triage/sarif.h"

#include <cctype>
#include <set>

#include "base/text.h"
#include "base/version.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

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
  if (frame.line != 0) physical.add("region", Json::object({{"startLine", frame.line}}));
  Json result = Json::object({{"physicalLocation", physical}});
  if (!frame.function.empty()) {
    result.add("logicalLocations",
               Json::array({Json::object({{"name", printable(frame.function)}, {"kind", "function"}})}));
  }
  return result;
}

Json result(const Bug& bug, const fs::path& input, const fs::path& root) {
  const Fault& fault = bug.fault;
  // Code scanning refuses a result without a location.
  const Frame site = fault.site.module.empty() ? Frame{input} : fault.site;
  const Json frames = Json::array(fault.stack, [&](const Frame& frame) {
    return Json::object({{"location", location(frame, root)}, {"module", frame.module}});
  });
  return Json::object({{"ruleId", fault.kind},
                       {"level", fault.effect == Effect::kResource ? "warning" : "error"},
                       {"message", message(headline(fault) + ". To reproduce: " + printable(bug.command))},
                       {"locations", Json::array({location(site, root)})},
                       {"stacks", Json::array({Json::object({{"frames", frames}})})},
                       {"partialFingerprints", Json::object({{"beagleBug/v1", bug.id}})},
                       {"properties", Json::object({{"severity", severity_of(fault)}})}});
}

}  // namespace

std::string sarif_log(const BugList& list, const KnownBugs& known, const fs::path& root,
                      const std::function<fs::path(const Bug&)>& input_of) {
  std::set<std::string> kinds;
  Json results = Json::array();
  for (const Bug* bug : list.by_severity()) {
    if (bug->gone) continue;
    kinds.insert(bug->fault.kind);
    Json entry = result(*bug, input_of(*bug), root);
    entry.add("suppressions",
              known.holds(*bug) ? Json::array({Json::object({{"kind", "external"}})}) : Json::array());
    results.push(std::move(entry));
  }
  const Json rules = Json::array(kinds, [](const std::string& kind) {
    return Json::object({{"id", kind}, {"shortDescription", message("Fuzzing found: " + printable(kind))}});
  });
  const Json driver = Json::object({{"name", "Beagle"}, {"version", kVersion}, {"rules", rules}});
  return Json::object({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                       {"version", "2.1.0"},
                       {"runs", Json::array({Json::object(
                                    {{"tool", Json::object({{"driver", driver}})}, {"results", results}})})}})
      .dump();
}

}  // namespace beagle
