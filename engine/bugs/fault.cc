#include "engine/bugs/fault.h"

#include <algorithm>
#include <cctype>
#include <cinttypes>
#include <filesystem>
#include <map>
#include <span>

#include "base/text.h"

namespace beagle {
namespace {

/// A function that shows this often in an overflowing stack is part of the recursion.
constexpr int kRecurring = 4;

std::string base_name(const std::string& path) { return std::filesystem::path{path}.filename(); }

std::string offset_of(const Frame& frame) {
  return base_name(frame.module) + format("+0x%" PRIx64, frame.address);
}

std::string function_of(const Frame& frame) {
  return frame.function.empty() ? offset_of(frame) : short_name(frame.function);
}

/// Without folders, so that it is the same in every checkout.
std::string position_of(const Frame& frame) {
  return frame.line == 0 ? offset_of(frame) : base_name(frame.file) + ":" + std::to_string(frame.line);
}

/// One bad index is an overflow, a use after free or a wild access, depending on where it lands.
std::string family_of(const Fault& fault) { return fault.effect <= Effect::kNull ? "memory" : fault.kind; }

/// Programs send all their failures through a function or two, which says nothing about the bug. The name
/// tells where the code does not, as for one that also allocates; stored ids depend on these words too.
bool reports_failures(const Frame& frame) {
  if (frame.helper) return true;
  std::string words = "_";
  char previous = 0;
  for (const char c : short_name(frame.function)) {
    const auto letter = static_cast<unsigned char>(c);
    if (std::isupper(letter) != 0 && previous >= 'a') words += '_';
    words += std::isalpha(letter) != 0 ? static_cast<char>(std::tolower(letter)) : '_';
    previous = c;
  }
  words += '_';
  constexpr std::string_view kWords[] = {"_abort_",  "_assert_", "_assertion_",   "_die_",     "_fail_",
                                         "_failed_", "_fatal_",  "_unreachable_", "_xmalloc_", "_panic_"};
  return std::ranges::any_of(kWords,
                             [&](std::string_view word) { return words.find(word) != std::string::npos; });
}

/// Where the stack ran out is chance, so the recursion is blamed: its first function by name.
bool place_recursion(Fault& fault, std::span<const Frame> frames) {
  std::map<std::string, int> counts;
  for (const Frame& frame : frames) ++counts[function_of(frame)];
  for (const auto& [function, count] : counts) {
    if (count >= kRecurring) fault.cycle.push_back(function);
  }
  if (fault.cycle.empty()) return false;
  // Its second frame is at the recursive call; the first may be anywhere.
  const auto blamed = [&](const Frame& frame) { return function_of(frame) == fault.cycle.front(); };
  fault.site = *std::find_if(std::ranges::find_if(frames, blamed) + 1, frames.end(), blamed);
  fault.signature += " in " + fault.cycle.front();
  return true;
}

}  // namespace

void place_fault(Fault& fault) {
  std::vector<Frame> frames;
  std::ranges::copy_if(fault.stack, std::back_inserter(frames), &Frame::user);
  if (frames.empty() && !fault.stack.empty()) frames.push_back(fault.stack.front());
  fault.signature = frames.empty() ? fault.kind : family_of(fault);
  if (frames.empty() || (fault.kind == kStackOverflow && place_recursion(fault, frames))) return;

  // One shift can have a bad base with one input, and a bad exponent with another.
  if (fault.effect == Effect::kArithmetic && reporter_of(fault) == Sanitizer::kUndefined &&
      frames[0].line != 0)
    fault.cycle.push_back("arithmetic in " + function_of(frames[0]) + " at " + position_of(frames[0]));

  // A run that was stopped is anywhere in its loop.
  const bool stopped = fault.kind == kHang || fault.kind == kOutOfMemory;
  for (const Frame& frame : frames) {
    fault.site = frame;
    if (!frame.function.empty()) fault.signature += " in " + short_name(frame.function);
    if (!stopped) fault.signature += " at " + position_of(frame);
    if (fault.effect == Effect::kWrite || fault.effect == Effect::kRead || !reports_failures(frame)) break;
  }
  if (fault.kind.starts_with(kNamedFailure)) fault.signature = fault.kind;
}

bool same_bug(const Fault& a, const Fault& b) {
  return a.signature == b.signature || std::ranges::find_first_of(a.cycle, b.cycle) != a.cycle.end();
}

bool same_fault(const Fault& a, const Fault& b) {
  return same_bug(a, b) && a.kind == b.kind && a.effect == b.effect;
}

bool same_bug_moved(const Fault& before, const Fault& after) {
  const auto agree = [](const std::string& a, const std::string& b) {
    return a.empty() || b.empty() || a == b;
  };
  const auto same_place = [&](const Frame& frame) {
    return agree(short_name(before.site.function), short_name(frame.function));
  };
  if (before.kind.starts_with(kNamedFailure)) return before.kind == after.kind;
  // A trap is what a check of UndefinedBehaviorSanitizer's gives without its runtime, and an abort what is
  // left of a failure whose last words were not heard.
  const auto vague = [](const Fault& fault) { return fault.kind == "trap" || fault.kind == "abort"; };
  const bool same_line = !before.source.empty() && before.source == after.source;
  if (family_of(before) != family_of(after) && !(same_line && (vague(before) || vague(after)))) return false;
  if (agree(before.source, after.source) && same_place(after.site)) return true;
  // One of the two was blamed on a helper, and the other on its caller.
  const auto passes_through = [](const Fault& fault, const Frame& helper) {
    const auto at = [](const Frame& place) {
      return [&place](const Frame& frame) {
        return frame.function == place.function && position_of(frame) == position_of(place);
      };
    };
    return fault.effect == Effect::kAbort &&
           std::any_of(fault.stack.begin(), std::ranges::find_if(fault.stack, at(fault.site)), at(helper));
  };
  return passes_through(after, before.site) || passes_through(before, after.site);
}

std::optional<Sanitizer> reporter_of(const Fault& fault) {
  // In the order of Sanitizer. Another's summary may follow the first line.
  constexpr std::string_view kSpeakers[] = {"AddressSanitizer", "runtime error", "MemorySanitizer",
                                            "LeakSanitizer", "ThreadSanitizer"};
  const std::string_view report = fault.sanitizer_report;
  for (const Sanitizer each : kAllSanitizers) {
    if (report.substr(0, report.find('\n')).find(kSpeakers[static_cast<int>(each)]) != std::string::npos)
      return each;
  }
  return std::nullopt;
}

bool is_bad_access(const Fault& fault) {
  return reporter_of(fault) == Sanitizer::kAddress && fault.effect <= Effect::kNull &&
         !fault.kind.ends_with("param-overlap");
}

bool was_stopped(const Fault& fault) {
  return fault.kind == kHang || (fault.kind == kOutOfMemory && fault.signal == 0);
}

std::string_view severity_of(const Fault& fault) {
  return fault.effect == Effect::kWrite ? "high" : fault.effect == Effect::kRead ? "medium" : "low";
}

std::string short_name(std::string_view function) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (; !function.empty(); function.remove_prefix(1)) {
    if (function.starts_with(kAnonymous)) {
      function.remove_prefix(kAnonymous.size() - 1);
    } else if (depth == 0 && function.starts_with("operator")) {
      return name + std::string{function.substr(0, function.find('(', sizeof "operator"))};
    } else if (function.front() == '<' || function.front() == '(') {
      ++depth;
    } else if (function.front() == '>' || function.front() == ')') {
      --depth;
      if (depth == 0 && function.front() == ')' && function.find("::") == std::string_view::npos) break;
    } else if (depth == 0) {
      name += function.front();
      if (name.back() == ' ') name.clear();  // That was a template's return type.
    }
  }
  return name;
}

std::string describe(const Frame& frame) {
  const std::string place =
      frame.line == 0 ? offset_of(frame) : frame.file + ":" + std::to_string(frame.line);
  return printable(frame.function.empty() ? place : frame.function + " at " + place);
}

std::string kind_text(const Fault& fault) {
  const bool access =
      fault.effect <= Effect::kRead && (fault.kind.ends_with("flow") || fault.kind.ends_with("-access") ||
                                        fault.kind.find("use-after") != std::string::npos);
  return printable(fault.kind) + (!access ? "" : fault.effect == Effect::kWrite ? " (write)" : " (read)");
}

std::string headline(const Fault& fault) {
  std::string text = kind_text(fault);
  if (!fault.site.function.empty()) text += " in " + printable(short_name(fault.site.function));
  if (!fault.site.module.empty()) text += " at " + printable(position_of(fault.site));
  return text;
}

}  // namespace beagle
