#include "tools/libfuzzer/reproducer.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cinttypes>
#include <csignal>
#include <thread>

#include "base/files.h"
#include "base/sha1.h"
#include "base/signals.h"
#include "base/text.h"
#include "engine/bugs/evidence.h"
#include "engine/bugs/replay_output.h"
#include "engine/execution/sanitizers/sanitizer_options.h"
#include "tools/libfuzzer/corpus_files.h"

namespace beagle::libfuzzer {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Kind = Ending::Kind;

constexpr std::string_view kKindNames[] = {"", "crash", "leak", "timeout", "oom"};

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Kind kind_of(std::string_view report) {
  if (mentions(report, "ERROR: libFuzzer: timeout")) return Kind::kTimeout;
  if (mentions(report, "ERROR: libFuzzer: out-of-memory")) return Kind::kOutOfMemory;
  const bool leak =
      mentions(report, wire::libfuzzer::kLeakAdvice) || mentions(report, "detected memory leaks");
  return leak ? Kind::kLeak : Kind::kCrash;
}

std::string base64(ByteView bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (; !bytes.empty(); bytes = bytes.subspan(std::min<std::size_t>(bytes.size(), 3))) {
    std::uint32_t group = 0;
    for (std::size_t at = 0; at < 3; ++at) group = group << 8 | (at < bytes.size() ? bytes[at] : 0U);
    for (std::size_t at = 0; at < 4; ++at)
      text += at <= bytes.size() ? kDigits[group >> (18 - 6 * at) & 63] : '=';
  }
  return text;
}

/// Gives its wait status, or nothing once a stop is requested.
std::optional<int> await_end(pid_t process, FileCapture& errors) {
  int status = 0;
  for (auto pause = 100us; check(::waitpid(process, &status, WNOHANG), "wait for the harness") == 0;
       pause = std::min<std::chrono::microseconds>(pause + 100us, 20ms)) {
    if (stop_requested()) ::kill(-process, SIGKILL);
    errors.trim();
    std::this_thread::sleep_for(pause);
  }
  ::kill(-process, SIGKILL);  // Usually it has left nobody behind.
  return stop_requested() ? std::nullopt : std::optional{status};
}

}  // namespace

std::string Ending::signature() const {
  // A run that was stopped is anywhere in its loop.
  std::string text{kKindNames[static_cast<int>(kind)]};
  if (kind != Kind::kCrash && kind != Kind::kLeak) return text;
  std::vector<Frame> stack;
  if (const std::optional<Fault> fault = sanitizer_fault(report); fault && !mentions(report, "libFuzzer: ")) {
    text += " " + fault->kind;
    stack = fault->stack;
  } else {
    for (const std::string_view line : lines_of(report)) {
      if (line.starts_with("SUMMARY: ")) text += line;
      if (const std::optional<Frame> frame = parse_frame(line)) stack.push_back(*frame);
    }
    // The driver's handler comes first, and then the C library that called it.
    stack.erase(stack.begin(), std::ranges::find_if(stack, is_system_library, &Frame::module));
  }
  std::erase_if(stack, [](const Frame& frame) { return is_system_library(frame.module); });
  // The first may be a sanitizer's memcpy(), or a function that every failure goes through.
  for (const Frame& frame : std::span{stack}.first(std::min<std::size_t>(stack.size(), 2)))
    text += format(" %" PRIx64, frame.address);
  return text;
}

fs::path Reproducer::lay_out(std::span<const Bytes> inputs) const {
  fs::path folder = scratch_ / "replay";
  fs::remove_all(folder);
  fs::create_directory(folder);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    write_file_atomically(folder / format("%08zu", i), inputs[i]);
  return folder;
}

Ending Reproducer::run(const std::string& purpose, bool with_symbols) const {
  std::vector<std::string> environment{std::string{wire::libfuzzer::kVariable} + "=" + purpose};
  if (!with_symbols) {
    Environment users = users_sanitizer_options({});
    for (const char* name : {"ASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"})
      environment.push_back(name + ("=" + users[name]) + ":log_path=stderr:symbolize=" +
                            (mentions(users[name] + users["LSAN_OPTIONS"], "suppressions") ? "1" : "0"));
  }
  // Of two assignments to a name, the first counts.
  std::ranges::move(our_variables(), std::back_inserter(environment));
  const UniqueFd null_device = open_file("/dev/null", O_RDWR);
  FileCapture errors;
  const std::optional<int> status =
      await_end(start_process(request_.command, {null_device.get(), null_device.get(), errors.their_end()},
                              environment, SIGKILL),
                errors);
  if (!status) return {};
  Ending ending{
      .status = WIFEXITED(*status) ? WEXITSTATUS(*status) : static_cast<int>(request_.flags.error_exitcode),
      .report = errors.take()};
  if (WIFSIGNALED(*status))
    ending.report += format("==%d== ERROR: libFuzzer: deadly signal %d\n", ::getpid(), WTERMSIG(*status));
  // The user may have chosen 0 as the status of a fault.
  if (*status != 0 || mentions(ending.report, "SUMMARY: libFuzzer: ")) ending.kind = kind_of(ending.report);
  return ending;
}

Ending Reproducer::try_out(std::span<const Bytes> inputs) {
  return run(wire::libfuzzer::kForReport + lay_out(inputs).native(), false);
}

void Reproducer::feed_profile(std::span<const fs::path> folders) {
  if (!ElfFile{request_.command.front()}.has_section("__llvm_prf_cnts")) return;
  for (const fs::path& folder : folders) {
    if (run(wire::libfuzzer::kForReport + folder.native(), false).kind == Kind::kClean) continue;
    say("WARNING: an input in " + quote(folder.native()) + " fails, so its files are profiled one at a time");
    for (const fs::path& file : corpus_files({&folder, 1}))
      static_cast<void>(run(wire::libfuzzer::kForReport + file.native(), false));
  }
}

Ending Reproducer::without_replay(Kind seen) const {
  const auto& flags = request_.flags;
  const std::string what = seen == Kind::kTimeout       ? format("timeout after %ld seconds", flags.timeout)
                           : seen == Kind::kOutOfMemory ? "out-of-memory"
                                                        : "deadly signal";
  const long status = seen == Kind::kTimeout       ? flags.timeout_exitcode
                      : seen == Kind::kOutOfMemory ? wire::libfuzzer::kOutOfMemoryStatus
                                                   : flags.error_exitcode;
  return {seen, static_cast<int>(status),
          last_words_ + format("==%d== ERROR: libFuzzer: %s\n", ::getpid(), what.c_str()) +
              "NOTE: this happened while fuzzing, and not when the input was replayed.\n"};
}

Ending Reproducer::report(std::span<const Bytes> inputs, Kind seen) {
  using namespace wire::libfuzzer;
  relay_reports();
  Ending ending = run((seen == Kind::kTimeout ? kForHang : kForReport) + lay_out(inputs).native(), true);
  if (ending.kind == Kind::kClean) ending = without_replay(seen);
  print(ending.report);
  last_words_.clear();
  const fs::path file = write_artifact(
      std::string{kKindNames[static_cast<int>(ending.kind)]} + "-" + sha1(inputs.back()), inputs.back());
  if (inputs.size() > 1) {
    const fs::path folder = file.native() + ".sequence";
    fs::create_directory(folder);
    for (std::size_t i = 0; i < inputs.size(); ++i) write_public_file(folder / format("%08zu", i), inputs[i]);
    say(format("NOTE: it fails only after %zu other input(s). To repeat that: %s %s/*", inputs.size() - 1,
               printable(shell_word(request_.command.front())).c_str(),
               printable(shell_word(folder.native())).c_str()));
  }
  return ending;
}

fs::path Reproducer::write_artifact(const std::string& name, ByteView input) const {
  constexpr std::size_t kMostShown = 256;
  const auto& flags = request_.flags;
  const std::string prefix = *flags.artifact_prefix != '\0' ? flags.artifact_prefix : "./";
  const std::string file = *flags.exact_artifact_path != '\0' ? flags.exact_artifact_path : prefix + name;
  // First, so that the input is not lost if it cannot be written.
  if (input.size() <= kMostShown) say("Base64: " + base64(input));
  write_public_file(file, input);
  say("artifact_prefix=" + quote(prefix) + "; Test unit written to " + printable(file));
  return file;
}

/// Completes the frames that the harness had no means to name.
void Reproducer::print(std::string_view report) {
  const bool wanted = std::ranges::none_of(users_sanitizer_options({}), [](const auto& variable) {
    return mentions(variable.second, "symbolize=0");
  });
  std::size_t depth = 0;
  for (const std::string_view line : lines_of(report)) {
    const std::optional<Frame> raw = wanted && !mentions(line, " in ") ? parse_frame(line) : std::nullopt;
    if (line.starts_with("    #0 ")) depth = 0;
    const std::size_t start = line.find(" 0x");
    if (!raw || start == std::string_view::npos) {
      say(printable(line));
      depth += line.starts_with("    #");
      continue;
    }
    const std::string address{line.substr(start, line.find(' ', start + 1) - start)};
    for (const Frame& frame : symbolizer_.symbolise({&*raw, 1})) {
      const std::string place = frame.line != 0
                                    ? frame.file + ":" + std::to_string(frame.line)
                                    : format("(%s+%#" PRIx64 ")", raw->module.c_str(), raw->address);
      say(printable(format("    #%zu%s %s%s", depth++, address.c_str(),
                           frame.function.empty() ? "" : ("in " + frame.function + " ").c_str(),
                           place.c_str())));
    }
  }
}

void Reproducer::relay_reports() {
  for (const fs::directory_entry& entry : fs::directory_iterator{scratch_}) {
    if (!entry.path().filename().native().starts_with("report.")) continue;
    constexpr std::size_t kLongest = 1 << 20;
    const std::string text{as_text(read_start(entry.path(), kLongest))};
    // A process that lives may write more to it.
    const auto process = static_cast<pid_t>(std::atol(entry.path().extension().c_str() + 1));
    if (std::error_code ignored; ::kill(process, 0) < 0) fs::remove(entry.path(), ignored);
    for (const std::string& report : split_reports(text)) {
      const std::string_view first = lines_of(report).front();
      const std::size_t place_end = first.find(": runtime error: ");
      if (place_end == std::string_view::npos) {
        last_words_ = report;
      } else if (relayed_.emplace(first.substr(0, place_end)).second) {
        print(report);
      }
    }
  }
}

}  // namespace beagle::libfuzzer
