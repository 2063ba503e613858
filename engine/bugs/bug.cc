#include "engine/bugs/bug.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "engine/bugs/evidence.h"

namespace beagle {
namespace {

Json to_json(const Frame& frame) {
  return Json::object({{"function", frame.function},
                       {"file", frame.file},
                       {"line", frame.line},
                       {"module", frame.module},
                       {"address", frame.address},
                       {"user", frame.user}});
}

Frame frame_from_json(const Json& json) {
  return {.module = json["module"].text(),
          .address = json["address"].number(),
          .function = json["function"].text(),
          .file = json["file"].text(),
          .line = static_cast<std::uint32_t>(json["line"].number()),
          .user = json["user"].number() != 0};
}

Fault fault_from_json(const Json& json) {
  const auto* effect = std::find(std::begin(kEffectNames), std::end(kEffectNames) - 1, json["effect"].text());
  Fault fault{.kind = json["kind"].text(),
              .effect = static_cast<Effect>(effect - std::begin(kEffectNames)),
              .signal = static_cast<int>(json["signal"].number()),
              .site = frame_from_json(json["location"]),
              .source = json["source"].text(),
              .signature = json["signature"].text(),
              .cycle = json["cycle"].texts(),
              .sanitizer_report = json["sanitizer_report"].text(),
              .output = json["output"].text(),
              .conversation = json["conversation"].text(),
              .missing = json["missing"].text()};
  for (const Json& frame : json["stack"].items()) fault.stack.push_back(frame_from_json(frame));
  return fault;
}

std::uint32_t number_at(std::string_view text) {
  std::uint32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// The reverse of describe().
Frame frame_from_text(std::string_view text) {
  Frame frame;
  if (const std::size_t at = text.rfind(" at "); at != std::string_view::npos) {
    frame.function = text.substr(0, at);
    text.remove_prefix(at + 4);
  }
  const std::size_t offset = text.rfind("+0x");
  frame.module = text.substr(0, std::min(offset, text.rfind(':')));
  if (offset != std::string_view::npos) {
    std::from_chars(text.data() + offset + 3, text.data() + text.size(), frame.address, 16);
  } else {
    frame.file = frame.module;
    frame.line = number_at(text.substr(text.rfind(':') + 1));
    frame.user = true;
  }
  return frame;
}

std::string printable_lines(std::string_view text) {
  std::string result;
  for (const std::string_view line : lines_of(text)) result += printable(line) + "\n";
  return result;
}

}  // namespace

bool is_advisory(const Fault& fault, const Invocation& invocation) {
  return fault.kind == kHugeAllocation || (!invocation.through.empty() && !is_bad_access(fault));
}

bool is_bug_id(std::string_view text) {
  return text.size() == 8 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string bug_id(std::string_view signature) {
  std::uint32_t hash = 0x811c9dc5;  // FNV-1a, which no new compiler or library will change.
  for (const std::uint8_t byte : as_bytes(signature)) hash = (hash ^ byte) * 0x01000193;
  return format("%08x", hash);
}

Json to_json(const Bug& bug, const Invocation& usual) {
  const Fault& fault = bug.fault;
  const bool sanitised = !bug.invocation.through.empty() || (bug.invocation.known() && usual.known() &&
                                                             !bug.invocation.build.sanitizers.empty() &&
                                                             bug.invocation.program() != usual.program());
  return Json::object({{"id", bug.id},
                       {"status", bug.gone ? "gone" : "open"},
                       {"new", bug.is_new},
                       {"not_checked", bug.not_checked},
                       {"title", headline(fault)},
                       {"kind", fault.kind},
                       {"effect", kEffectNames[static_cast<int>(fault.effect)]},
                       {"severity", severity_of(fault)},
                       {"signal", fault.signal},
                       {"location", to_json(fault.site)},
                       {"source", fault.source},
                       {"input", "bugs/" + bug.id + "/input"},
                       {"size", input_of(bug.input).size()},
                       {"options", Json::strings(options_of(bug.input))},
                       {"minimised", bug.minimised},
                       {"report", "bugs/" + bug.id + "/report.txt"},
                       {"command", bug.command},
                       {"reproduced", bug.reproduced},
                       {"tries", bug.tries},
                       {"sanitised_build", sanitised},
                       {"invocation", to_json(bug.invocation)},
                       {"ends", bug.ends},
                       {"also_at", Json::strings(bug.also_at)},
                       {"first_seen", bug.first_seen},
                       {"missing", fault.missing},
                       {"signature", fault.signature},
                       {"cycle", Json::strings(fault.cycle)},
                       {"stack", Json::array(fault.stack, [](const Frame& frame) { return to_json(frame); })},
                       {"sanitizer_report", fault.sanitizer_report},
                       {"output", fault.output},
                       {"conversation", fault.conversation},
                       {"found_in", Json::strings(bug.found_in)}});
}

Bug bug_from_json(const Json& json, const Invocation& usual) {
  const std::vector<std::string> files = json["found_in"].texts();
  Bug bug{.id = json["id"].text(),
          .fault = fault_from_json(json),
          .found_in = {files.begin(), files.end()},
          .first_seen = static_cast<std::int64_t>(json["first_seen"].number()),
          .invocation = invocation_from_json(json["invocation"]),
          .command = json["command"].text(),
          .reproduced = static_cast<std::uint32_t>(json["reproduced"].number()),
          .tries = static_cast<std::uint32_t>(json["tries"].number()),
          .minimised = json["minimised"].number() != 0,
          .ends = json["ends"].number() != 0,
          .gone = json["status"].text() == "gone",
          .is_new = json["new"].number() != 0,
          .not_checked = json["not_checked"].text()};
  for (const Json& place : json["also_at"].items()) bug.also_at.insert(place.text());
  if (json["invocation"].null()) {
    // The first release had one invocation for the list, and did not know which variables a bug needs.
    bug.invocation = usual;
    bug.invocation.detect_leaks = bug.fault.kind == kLeak;
    bug.invocation.build = Likeness::of(bug.fault);
  } else if (bug.invocation.build.hash != 0) {
    bug.invocation.inherited.emplace();
  }
  return bug;
}

Bug bug_from_report(const std::string& id, std::string_view text) {
  const auto after = [&](const std::string& label) {
    const std::size_t at = text.find(label);
    const std::string_view rest = at == std::string_view::npos ? "" : text.substr(at + label.size());
    return std::string{rest.substr(0, rest.find('\n'))};
  };
  const auto field = [&](const char* name) { return after(format("\n%-12s", name)); };
  const std::string title = after("Bug " + id + ": ");
  const std::string runs = field("Reproduces");
  Bug bug{.id = id,
          .fault = {.kind = title.empty() ? std::string{kUnknownKind} : title.substr(0, title.find(' ')),
                    .source = field("Source"),
                    .missing = field("Note")},
          .command = after("\nTo reproduce:\n    "),
          .reproduced = number_at(runs),
          .tries = number_at(std::string_view{runs}.substr(std::min(runs.find("of ") + 3, runs.size()))),
          .minimised = field("Input").ends_with("minimised"),
          .gone = field("Status").starts_with("gone")};
  Fault& fault = bug.fault;
  for (std::size_t i = 0; i < std::size(kEffectNames); ++i) {
    if (field("Severity").ends_with("(" + std::string{kEffectNames[i]} + ")"))
      fault.effect = static_cast<Effect>(i);
  }
  if (const std::string place = field("Location"); !place.empty()) fault.site = frame_from_text(place);
  for (const std::string_view line : lines_of(text)) {
    if (line.starts_with("    #0 ") && !fault.stack.empty()) break;
    if (line.starts_with("    #")) fault.stack.push_back(frame_from_text(line.substr(line.find(' ', 5) + 1)));
  }
  constexpr std::string_view kReport = "\nThe sanitizer's report and stack:\n";
  if (const std::size_t at = text.find(kReport); at != std::string_view::npos) {
    const std::string_view rest = text.substr(at + kReport.size());
    fault.sanitizer_report = rest.substr(0, rest.find("\nThe program's last output:"));
  }
  fault.signature = fault.kind == kUnreproduced ? fault.kind : std::string{kLostSignature} + id;
  bug.invocation.detect_leaks = fault.kind == kLeak;
  bug.invocation.build = Likeness::of(fault);
  return bug;
}

std::string reliability_text(const Bug& bug) {
  return bug.tries == 0 ? "not measured yet" : format("%u of %u runs", bug.reproduced, bug.tries);
}

std::string input_text(const Bug& bug) {
  const std::size_t size = input_of(bug.input).size();
  return format("%zu byte%s, %s", size, size == 1 ? "" : "s",
                bug.minimised ? "minimised" : "the smallest found");
}

std::string evidence_text(const Fault& fault) {
  if (!fault.sanitizer_report.empty()) return printable_lines(fault.sanitizer_report);
  std::string text;
  for (std::size_t i = 0; i < fault.stack.size(); ++i) {
    text += format("    #%zu %s\n", i, describe(fault.stack[i]).c_str());
  }
  return text;
}

std::string report_text(const Bug& bug) {
  const Fault& fault = bug.fault;
  std::string text = "Bug " + bug.id + ": " + headline(fault) + "\n\n";
  const auto field = [&](const char* name, const std::string& value) {
    if (!value.empty()) text += format("%-12s%s\n", name, printable(value).c_str());
  };
  const auto section = [&](const char* title, const std::string& lines) {
    if (!lines.empty()) text += format("\n%s\n", title) + lines;
  };
  field("Status", bug.gone ? "gone: no input shows it any more" : "");
  field("Status", bug.not_checked.empty() ? "" : "not checked: " + bug.not_checked);
  field("Severity", std::string{severity_of(fault)} + " (" +
                        std::string{kEffectNames[static_cast<int>(fault.effect)]} + ")");
  field("Location", fault.site.module.empty() ? "" : describe(fault.site));
  field("Source", fault.source);
  field("Reproduces", reliability_text(bug));
  field("Input", input_text(bug));
  field("Note", fault.missing);
  field("Note", bug.ends ? "The input is slow, not endless: it ends after the hang limit." : "");
  section("To reproduce:", "    " + printable(bug.command) + "\n");
  section("The conversation, with > from the client and < from the server:",
          printable_lines(fault.conversation));
  if (bug.invocation.target.network)
    text += "\nafl-send sends the input to a copy of the server that you have started.\n";
  section(fault.sanitizer_report.empty() ? "Stack:" : "The sanitizer's report and stack:",
          evidence_text(fault));
  section("Every seed leaves memory at exit, so this bug also stands for what is allocated in:",
          printable_lines(join(bug.also_at, "\n")));
  section("The program's last output:", printable_lines(fault.output));
  return text;
}

}  // namespace beagle
