#include "tools/libfuzzer/request.h"

#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/signals.h"
#include "base/text.h"
#include "tools/cli/terminal.h"

namespace beagle::libfuzzer {
namespace {

namespace fs = std::filesystem;

/// Keeps every deadline within the range of the clocks.
constexpr long kMostSeconds = 315'360'000;

void require_folder(const fs::path& folder, bool create) {
  std::error_code error;
  if (create) fs::create_directories(folder, error);
  if (fs::is_directory(folder, error)) return;
  const bool exists = fs::exists(folder, error);
  throw UserError{{.problem = "The required directory \"" + printable(folder.native()) + "\" does not exist",
                   .cause = exists ? "That is a file, and files and folders cannot be named together." : "",
                   .remedy = exists ? "Name only files to run them, or only folders."
                                    : "Check the name, make the folder, or add -create_missing_dirs=1."}};
}

}  // namespace

Request::Request(std::span<const std::string> arguments) {
  const std::size_t count = std::stoul(arguments[1]);
  command = {arguments[0]};
  std::ranges::copy(arguments.subspan(2, count), std::back_inserter(command));
  for (const std::string& word : arguments.subspan(2 + count)) {
    if (read_word(word.c_str(), flags) == wire::libfuzzer::Word::kInput) inputs.emplace_back(word);
  }
  if (flags.max_len > long{wire::kMaxInputSize}) {
    say(format("WARNING: taking -max_len as %u, the most that Beagle can run", wire::kMaxInputSize));
    flags.max_len = wire::kMaxInputSize;
  }
  flags.timeout = flags.timeout > 0 ? std::min(flags.timeout, kMostSeconds) : kMostSeconds;
  flags.max_total_time = std::clamp(flags.max_total_time, 0L, kMostSeconds);
}

EvaluatorOptions Request::evaluator_options(const fs::path& scratch) const {
  using namespace wire::libfuzzer;
  const auto megabytes = static_cast<std::uint64_t>(std::clamp<long>(flags.rss_limit_mb, 0, INT32_MAX));
  return {.target = {.command = command,
                     .resident_limit = megabytes << 20,
                     .environment = {std::string{kVariable} + "=" + kForFuzzing},
                     .show_output = true,
                     // libFuzzer gives LLVMFuzzerInitialize() all the time that it wants.
                     .start_limit = std::chrono::hours{1},
                     .sanitizer_log = scratch / "report"},
          .hang_timeout = std::chrono::seconds{flags.timeout}};
}

void Request::require_artifact_folder() const {
  const fs::path file =
      *flags.exact_artifact_path != '\0' ? flags.exact_artifact_path : flags.artifact_prefix;
  if (file.has_parent_path()) require_folder(file.parent_path(), flags.create_missing_dirs != 0);
}

void Request::require_folders() const {
  for (const fs::path& folder : inputs)
    require_folder(folder, flags.create_missing_dirs != 0 && &folder == inputs.data());
  require_artifact_folder();
}

void say(std::string_view line) { show(STDERR_FILENO, std::string{line} + "\n"); }

ExecutorHooks evaluator_hooks() {
  return {.keep_going = [] { return !stop_requested(); },
          .notice = [](const std::string& line) { say("INFO: " + line); }};
}

int interrupted() {
  say(format("==%d== libFuzzer: run interrupted; exiting", ::getpid()));
  return wire::libfuzzer::kInterruptedStatus;
}

}  // namespace beagle::libfuzzer
