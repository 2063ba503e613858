#include "engine/bugs/evidence.h"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <span>
#include <sstream>

namespace beagle {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
/// A field of a null pointer's struct, or an element of its array, lies below this.
constexpr std::uint64_t kNullRegion = 64U << 10;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != kNowhere; }

std::string_view after(std::string_view text, std::string_view label) {
  const std::size_t at = text.find(label);
  return at == kNowhere ? std::string_view{} : text.substr(at + label.size());
}

std::uint64_t hex_after(std::string_view text, std::string_view label) {
  const std::string_view digits = after(text, label);
  std::uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number, 16);
  return number;
}

bool is_frame_line(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(' '), line.size())).starts_with('#');
}

/// Text that gives a fault away.
struct Sign {
  std::string_view text;
  std::string_view kind;
  Effect effect;
};

/// What the C and C++ libraries and a harness's driver say before they abort.
constexpr Sign kLastWords[] = {
    {"libFuzzer: fuzz target exited", "unexpected-exit", Effect::kAbort},
    {"stack smashing detected", "stack-smashing", Effect::kWrite},
    {"buffer overflow detected", "buffer-overflow", Effect::kWrite},
    {"double free", "double-free", Effect::kWrite},
    {"free(): invalid pointer", kBadFree, Effect::kWrite},
    {"munmap_chunk(): invalid pointer", kBadFree, Effect::kWrite},
    {"malloc(): ", "heap-corruption", Effect::kWrite},
    {"realloc(): ", "heap-corruption", Effect::kWrite},
    {"free(): ", "heap-corruption", Effect::kWrite},
    {"munmap_chunk(): ", "heap-corruption", Effect::kWrite},
    {"corrupted size vs. prev_size", "heap-corruption", Effect::kWrite},
    {"corrupted double-linked list", "heap-corruption", Effect::kWrite},
    {"std::bad_alloc", kOutOfMemory, Effect::kResource},
    {"terminate called", "uncaught-exception", Effect::kAbort},
    {"uncaught exception", "uncaught-exception", Effect::kAbort},
    {"Assertion ", "assertion-failure", Effect::kAbort},
};

/// Their functions that do so, for when the words were not heard.
constexpr Sign kAbortingFunctions[] = {
    {"__stack_chk_fail", "stack-smashing", Effect::kWrite},
    {"__chk_fail", "buffer-overflow", Effect::kWrite},
    {"std::terminate", "uncaught-exception", Effect::kAbort},
    {"__assert_fail", "assertion-failure", Effect::kAbort},
};

/// Parts of the sanitizers' names for faults. An empty kind keeps the sanitizer's.
constexpr Sign kSanitizerKinds[] = {
    {"FPE", "division-by-zero", Effect::kArithmetic},
    {"divide-by-zero", "division-by-zero", Effect::kArithmetic},
    {"BUS", "bus-error", Effect::kRead},
    {"stack-overflow", kStackOverflow, Effect::kResource},
    {"out-of-memory", kOutOfMemory, Effect::kResource},
    {"allocation-size-too-big", kOutOfMemory, Effect::kResource},
    {"rss-limit", kOutOfMemory, Effect::kResource},
    {"double-free", "", Effect::kWrite},
    {"bad-free", "", Effect::kWrite},
    {"negative-size-param", "", Effect::kWrite},
    {"param-overlap", "", Effect::kWrite},
    {"null-pointer", "null-dereference", Effect::kNull},
    {"integer", "", Effect::kArithmetic},
    {"shift", "", Effect::kArithmetic},
    {"float", "", Effect::kArithmetic},
    {"pointer-overflow", "", Effect::kArithmetic},
    {"uninitialized", "", Effect::kRead},
    {"out-of-bounds", "", Effect::kRead},
};

bool apply_sign(Fault& fault, std::span<const Sign> signs, std::string_view text) {
  const auto sign = std::ranges::find_if(signs, [&](const Sign& s) { return contains(text, s.text); });
  if (sign == signs.end()) return false;
  fault.effect = sign->effect;
  if (!sign->kind.empty()) fault.kind = sign->kind;
  return true;
}

void name_bad_access(Fault& fault, bool null, wire::Access access) {
  const bool jump = access == wire::Access::kJump;
  fault.kind = null ? "null-dereference" : jump ? "wild-jump" : "wild-access";
  fault.effect = null                                     ? Effect::kNull
                 : jump || access == wire::Access::kWrite ? Effect::kWrite
                                                          : Effect::kRead;
}

void name_reported_fault(Fault& fault, std::string_view report, std::string_view summary) {
  std::string_view words = after(summary, "Sanitizer: ");
  // The first line stands in for a summary that never came.
  if (contains(summary, ": runtime error: ")) words = "undefined-behavior";
  if (words.starts_with("attempting ")) words = contains(words, "double-free") ? "double-free" : kBadFree;
  fault.kind = words.starts_with("data race") ? "data-race" : words.substr(0, words.find_first_of(" :"));
  const bool write = contains(report, "WRITE of size") || contains(report, "by a WRITE");
  if (contains(words, " leaked in ") || words.starts_with("detected memory leaks")) {
    fault.kind = kLeak;
    fault.effect = Effect::kResource;
  } else if (fault.kind == "SEGV") {
    const bool known = contains(report, "unknown address 0x") && !contains(report, "high value address");
    const std::uint64_t address = hex_after(report, "unknown address 0x");
    name_bad_access(fault, known && address < kNullRegion,
                    known && address == hex_after(report, "(pc 0x") ? wire::Access::kJump
                    : write                                         ? wire::Access::kWrite
                                                                    : wire::Access::kRead);
  } else if (fault.kind == "ABRT") {
    fault.kind = "abort";
  } else if (!apply_sign(fault, kSanitizerKinds, std::string{fault.kind})) {
    fault.effect = write ? Effect::kWrite : contains(report, "READ of size") ? Effect::kRead : Effect::kAbort;
  }
}

/// Where the line that holds `position` starts.
std::size_t line_start(std::string_view text, std::size_t position) { return text.rfind('\n', position) + 1; }

std::string_view line_at(std::string_view text, std::size_t position) {
  text.remove_prefix(line_start(text, position));
  return text.substr(0, text.find('\n'));
}

std::string_view line_with(std::string_view text, std::initializer_list<std::string_view> phrases) {
  std::size_t first = kNowhere;
  for (const std::string_view phrase : phrases) first = std::min(first, text.find(phrase));
  return first == kNowhere ? std::string_view{} : line_at(text, first);
}

/// The start of the last line that opens a report.
std::size_t last_opening(std::string_view text) {
  std::size_t start = kNowhere;
  for (const std::string_view opening :
       {"ERROR: AddressSanitizer: ", "ERROR: LeakSanitizer: ", "ERROR: MemorySanitizer: ",
        "ERROR: ThreadSanitizer: ", "ERROR: UndefinedBehaviorSanitizer: ", "ERROR: HWAddressSanitizer: ",
        "WARNING: MemorySanitizer: ", "WARNING: ThreadSanitizer: ", ": runtime error: "}) {
    const std::size_t at = text.rfind(opening);
    if (at != kNowhere && (start == kNowhere || at > start)) start = line_start(text, at);
  }
  return start;
}

void split_leaks(std::string_view report, std::vector<std::string>& reports) {
  const std::string_view opening =
      contains(report, "\nDirect leak of ") ? "\nDirect leak of " : "\nIndirect leak of ";
  for (std::size_t at = 0; (at = report.find(opening, at)) != kNowhere; ++at) {
    reports.emplace_back(line_at(report, 0))
        .append("\n")
        .append(report.substr(at, report.find("\n\n", at) - at))
        .append("\n\n")
        .append(line_with(report, {"SUMMARY: "}));
  }
}

void name_abort(Fault& fault, std::string_view errors) {
  constexpr std::size_t kLastWordsLength = 600;
  const std::string_view words = errors.substr(errors.size() - std::min(errors.size(), kLastWordsLength));
  const auto caller = std::ranges::find_if(fault.stack, &Frame::user);
  fault.kind = "abort";
  // No library has spoken if the program called abort() itself, though it may have assertions of its own.
  const bool direct = caller != fault.stack.end() && caller != fault.stack.begin() &&
                      caller[-1].function == "abort" &&
                      std::none_of(caller, fault.stack.end(),
                                   [](const Frame& f) { return contains(f.function, "std::terminate"); });
  if (apply_sign(fault, direct ? std::span<const Sign>{kLastWords}.last(1) : kLastWords, words)) return;
  for (auto frame = fault.stack.begin(); frame != caller; ++frame) {
    if (apply_sign(fault, kAbortingFunctions, frame->function)) return;
  }
}

/// A stack that has run out faults next to its pointer. So does an overrun that leaves the top of a shallow
/// one.
bool overflowed(const PrintedStack& printed) {
  constexpr std::size_t kDeepStack = 100;
  constexpr std::uint64_t kBelow = 4096;
  const std::uint64_t above = printed.frames.size() >= kDeepStack ? 1U << 20 : 256;
  return printed.address && *printed.address - (printed.stack_pointer - kBelow) < kBelow + above;
}

}  // namespace

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

std::optional<Frame> parse_frame(std::string_view line) {
  const std::size_t open = line.find('(');
  const std::size_t plus = line.rfind("+0x");
  if (!is_frame_line(line) || plus == kNowhere || open > plus) return std::nullopt;
  return Frame{std::string{line.substr(open + 1, plus - open - 1)}, hex_after(line.substr(plus), "+0x")};
}

std::vector<PrintedStack> parse_printed_stacks(std::string_view text) {
  std::vector<PrintedStack> stacks;
  for (const std::string_view line : lines_of(text)) {
    if (line.starts_with("signal ")) {
      PrintedStack& stack = stacks.emplace_back();
      stack.signal = static_cast<int>(hex_after(line, "signal 0x"));
      const std::uint64_t code = hex_after(line, "code 0x");
      if (code == SEGV_MAPERR || code == SEGV_ACCERR) stack.address = hex_after(line, "address 0x");
      stack.access = static_cast<wire::Access>(hex_after(line, "write 0x") & 3);
      stack.stack_pointer = hex_after(line, "sp 0x");
    } else if (const std::optional<Frame> frame = parse_frame(line); frame && !stacks.empty()) {
      stacks.back().frames.push_back(*frame);
    }
  }
  return stacks;
}

std::string diverted_report(std::string_view stacks) {
  const std::size_t start = last_opening(stacks);
  if (start == kNowhere) return {};
  stacks.remove_prefix(start);
  return std::string{stacks.substr(0, stacks.find("\nsignal 0x"))} + "\n";
}

std::string without_inlined_frames(std::string_view report) {
  std::string text;
  // From the address on. A recursive call repeats the innermost line as well.
  std::string_view innermost;
  for (const std::string_view line : lines_of(report)) {
    const std::string_view rest = is_frame_line(line) ? after(line, " 0x") : std::string_view{};
    const std::string_view address = rest.substr(0, rest.find(' ') + 1);
    if (!address.empty() && innermost.starts_with(address) && rest != innermost) continue;
    innermost = rest;
    text.append(line).append("\n");
  }
  return text;
}

std::optional<Fault> sanitizer_fault(std::string_view errors) {
  const std::size_t start = last_opening(errors);
  if (start == kNowhere) return std::nullopt;
  std::string_view report = errors.substr(start);
  std::string_view summary = line_with(report, {"SUMMARY: "});
  if (contains(summary, "Sanitizer: ")) {
    report = report.substr(0, static_cast<std::size_t>(summary.end() - report.begin()));
  } else {
    summary = line_at(report, 0);
    // Its own failures start in the same way.
    if (line_with(summary, {" address ", "attempting ", ": runtime error: ", "memory leaks", "uninitialized",
                            "data race"})
            .empty())
      return std::nullopt;
  }

  Fault fault;
  fault.sanitizer_report = report;
  const std::string_view before = errors.substr(0, start);
  const std::size_t deadly = before.rfind("Sanitizer:DEADLYSIGNAL");
  fault.output =
      tail_of(before.substr(0, std::min(before.rfind(std::string(65, '=')),
                                        deadly == kNowhere ? kNowhere : line_start(before, deadly))));
  name_reported_fault(fault, fault.sanitizer_report, summary);
  for (const std::string_view line : lines_of(fault.sanitizer_report)) {
    if (!fault.stack.empty() && !is_frame_line(line)) break;
    if (const std::optional<Frame> frame = parse_frame(line)) fault.stack.push_back(*frame);
  }
  return fault;
}

std::vector<std::string> split_reports(std::string_view text) {
  std::vector<std::string> reports;
  for (const std::string_view line : lines_of(text)) {
    if (last_opening(line) != kNowhere) reports.emplace_back();
    if (!reports.empty()) reports.back().append(line).append("\n");
  }
  if (!reports.empty() && contains(line_at(reports.back(), 0), "detected memory leaks")) {
    const std::string leaks = std::move(reports.back());
    reports.pop_back();
    split_leaks(leaks, reports);
  }
  return reports;
}

Fault signal_fault(const PrintedStack& printed, std::string_view errors) {
  Fault fault{
      .kind = "signal-" + std::to_string(printed.signal), .stack = printed.frames, .output = tail_of(errors)};
  if (printed.signal == SIGSEGV && overflowed(printed)) {
    fault.kind = kStackOverflow;
    fault.effect = Effect::kResource;
  } else if (printed.signal == SIGSEGV) {
    name_bad_access(fault, printed.address && *printed.address < kNullRegion, printed.access);
    if (printed.access == wire::Access::kUnknown && fault.effect == Effect::kRead)
      fault.kind = "segmentation-fault";
  } else if (printed.signal == SIGABRT) {
    name_abort(fault, errors);
  } else if (printed.signal == SIGILL || printed.signal == SIGTRAP) {
    fault.kind = "trap";
  } else {
    apply_sign(fault, kSanitizerKinds,
               printed.signal == SIGFPE   ? "FPE"
               : printed.signal == SIGBUS ? "BUS"
                                          : "");
  }
  return fault;
}

void recognise_bad_free(Fault& fault) {
  if (fault.kind != "wild-access" && fault.kind != "segmentation-fault") return;
  for (const Frame& frame : fault.stack) {
    if (frame.user) return;
    if (frame.function == "free" || contains(frame.function, "interceptor_free") ||
        contains(frame.function, "interceptor_cfree") || frame.function.starts_with("operator delete")) {
      fault.kind = kBadFree;
      fault.effect = Effect::kWrite;
    }
  }
}

bool refused_huge_allocation(std::string_view reports) {
  const std::uint64_t size = hex_after(reports, "Sanitizer failed to allocate 0x");
  return size > std::uint64_t{1} << 30 && size < std::uint64_t{1} << 40;
}

std::string_view sanitizer_failure(std::string_view text) {
  return line_with(text, {"CHECK failed: ", "==FATAL: ", "FATAL: ThreadSanitizer", "FATAL: MemorySanitizer",
                          "==ERROR: ", "Sanitizer has encountered a fatal error", "Sanitizer: nested bug",
                          "Sanitizer: failed to ", "ERROR: Invalid value for ",
                          "Sanitizer: ERROR: ", "Shadow memory range interleaves", "rss limit exhausted"});
}

std::string_view loader_failure(std::string_view errors) {
  return line_with(errors, {": error while loading shared libraries: ", ": symbol lookup error: ",
                            ": relocation error: ", "' not found (required by ",
                            "execve: ", "Error loading shared library ", "Error relocating "});
}

void recognise_named_failure(Fault& fault) {
  constexpr std::string_view kPrefix = "\nBEAGLE_FAILURE: ";
  constexpr std::size_t kLongestName = 80;
  const std::string output = "\n" + fault.output;
  const std::size_t at = output.rfind(kPrefix);
  if (fault.effect != Effect::kAbort || at == std::string::npos) return;
  const std::string rest = output.substr(at + kPrefix.size(), kLongestName);
  // One word in small letters, as every kind is in a file of known bugs.
  std::istringstream line{rest.substr(0, rest.find('\n'))};
  std::string name = join(std::vector<std::string>{std::istream_iterator<std::string>{line}, {}}, "-");
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (!name.empty()) fault.kind = std::string{kNamedFailure} + printable(name);
}

std::string tail_of(std::string_view text) {
  constexpr std::size_t kLength = 2000;
  text = text.substr(0, text.find_last_not_of('\n') + 1);
  if (text.size() <= kLength) return std::string{text};
  text.remove_prefix(text.size() - kLength);
  return std::string{text.substr(text.find('\n') + 1)};
}

}  // namespace beagle
