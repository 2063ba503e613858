#include "engine/bugs/replayer.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <thread>

#include "base/coprocess.h"
#include "base/elf_file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/wire/libfuzzer.h"
#include "base/wire/module.h"
#include "base/wire/protocol.h"
#include "base/wire/stack_printer.h"
#include "engine/bugs/replay_output.h"
#include "engine/execution/process/network.h"
#include "engine/execution/process/server_link.h"
#include "engine/execution/process/supervisor.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int kSamples = 12;

std::string& assignment_to(Launch& launch, const std::string& name) {
  const auto entry = launch.find_variable(name);
  return entry != launch.environment.end() ? *entry : launch.environment.emplace_back(name + "=");
}

bool is_loop_count(const std::string& word) {
  const std::size_t start = word.starts_with('-') ? 1 : 0;
  std::error_code error;
  return word.size() > start && word.find_first_not_of("0123456789", start) == std::string::npos &&
         !fs::exists(word, error);
}

/// The loader complains in each program that the target starts after closing its descriptors.
void drop_complaints_about_printer(std::string& errors) {
  const std::string complaint = format("ERROR: ld.so: object '/proc/self/fd/%d'", wire::kStackPrinterFd);
  for (std::size_t at = 0; (at = errors.find(complaint, at)) != std::string::npos;)
    errors.erase(at, std::min(errors.find('\n', at), errors.size()) + 1 - at);
}

UniqueFd open_stack_printer() {
  const fs::path path = executable_directory() / "../lib/beagle/beagle-stack.so";
  return UniqueFd{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
}

}  // namespace

TargetOptions run_alone(TargetOptions target) {
  std::string contents;
  try {
    contents = as_text(read_file(find_program(target.command.at(0)).value_or("")));
  } catch (const UserError&) {
    return target;  // Running it explains.
  }
  const auto holds = [&](const char* text) { return contents.find(text) != std::string::npos; };
  const bool ours = holds(BEAGLE_RUNTIME_SIGNATURE);
  const bool harness = holds("AFL_DRIVER_DONT_DEFER") || holds("ERROR: libFuzzer: ");
  if (!contents.starts_with("\177ELF") || !harness) return target;
  std::vector<std::string>& words = target.command;
  words.erase(std::remove_if(words.begin() + 1, words.end(), is_loop_count), words.end());
  // With these it would fuzz.
  const auto is_fuzzing_flag = [](const std::string& word) {
    wire::libfuzzer::Flags flags;
    return read_word(word.c_str(), flags) == wire::libfuzzer::Word::kFuzzingFlag;
  };
  if (ours) words.erase(std::remove_if(words.begin() + 1, words.end(), is_fuzzing_flag), words.end());
  if ((!ours || holds(BEAGLE_LIBFUZZER_SIGNATURE)) && reads_stdin(target)) {
    std::erase(words, "-");
    words.emplace_back("@@");
  }
  // They would only take the program's last words away.
  std::erase_if(target.environment, [](const std::string& text) {
    return text.starts_with("AFL_DRIVER_CLOSE_FD_MASK=") ||
           text.starts_with("AFL_DRIVER_STDERR_DUPLICATE_FILENAME=");
  });
  return target;
}

struct Replayer::Server {
  Server(Launch launch, const std::optional<Emulator>& emulator, const InputFile& input,
         std::uint64_t resident_limit, Errors wanted)
      : link{resident_limit} {
    const UniqueFd null_device = open_file("/dev/null", O_RDWR);
    std::vector<Handover> descriptors{
        {input.stdin_fd() >= 0 ? input.stdin_fd() : null_device.get(), STDIN_FILENO},
        {null_device.get(), STDOUT_FILENO},
        {wanted == Errors::kKept ? errors.their_end() : null_device.get(), STDERR_FILENO},
        {stacks.their_end(), wire::kStackFd},
        {link.control_end(), wire::kFreshServer.control},
        {link.status_end(), wire::kFreshServer.status}};
    const UniqueFd printer = open_stack_printer();
    if (emulator) {
      launch = emulator->wrap(launch, descriptors);
    } else if (printer) {
      descriptors.push_back({printer.get(), wire::kStackPrinterFd});
      assignment_to(launch, "LD_PRELOAD") += format(":/proc/self/fd/%d", wire::kStackPrinterFd);
      prints_stacks = ElfFile{launch.program}.has_section(".interp");
    }
    supervisor.emplace(launch, descriptors, Supervisor::Server::kSpawning);
    link.handed_over();
    static_cast<void>(link.receive(10s));  // Its greeting. Without one, asking for a child fails.
  }

  FileCapture errors;
  PipeCapture stacks;
  bool prints_stacks = false;
  ServerLink link;
  std::optional<Supervisor> supervisor;
};

Replayer::Replayer(const TargetOptions& target, bool detect_leaks, std::function<bool()> keep_going)
    : target_{run_alone(target)},
      detect_leaks_{detect_leaks},
      input_file_{target_},
      reports_{target_.input_file ? fs::absolute(fs::temp_directory_path())
                                  : input_file_.path().parent_path().parent_path()},
      launch_{make_launch(target_, require_program(target.command.at(0)), input_file_)},
      build_{SanitizedBuild::of(launch_.program)},
      keep_going_{std::move(keep_going)} {
  if (launch_.sandbox) launch_.sandbox->writable.push_back(reports_.path());
  send_reports_to(reports_.path() / "report");
  if (target.emulated) emulator_.emplace(target, launch_.program).record_last_blocks();
}

Replayer::~Replayer() = default;

void Replayer::send_reports_to(const std::string& log_path) {
  for (const auto& [name, value] :
       replay_options(build_, users_sanitizer_options(target_), {log_path, detect_leaks_}))
    assignment_to(launch_, name) = std::string{name}.append("=").append(value);
  server_.reset();
}

void Replayer::use_options(const OptionWords& options) {
  if (options == options_) return;
  const auto first = launch_.arguments.begin() + 1;
  launch_.arguments.insert(launch_.arguments.erase(first, first + std::ssize(options_)), options.begin(),
                           options.end());
  options_ = options;
  server_.reset();
}

pid_t Replayer::start_child(Errors errors) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (!server_)
      server_ = std::make_unique<Server>(launch_, emulator_, input_file_, target_.resident_limit, errors);
    if (const pid_t child = server_->link.fork_child(); child != 0) return child;
    server_.reset();
  }
  return 0;
}

void Replayer::sample_stacks(pid_t child) {
  PipeCapture& stacks = server_->stacks;
  stacks.drain();
  for (int sample = 0; sample < kSamples && ::kill(child, wire::kSampleSignal) == 0; ++sample) {
    do {
      server_->errors.trim();
      if (!stacks.drain(200ms)) return;
    } while (!stacks.text().ends_with("end\n") && keep_going_());
    std::this_thread::sleep_for(2ms);
  }
}

Replay Replayer::run(ByteView input, std::chrono::milliseconds limit) {
  require_leave_for_options(input, target_);
  use_options(options_of(input));
  Replay replay = run(input, limit, Errors::kKept);
  // A program that has given up its rights, its root or its last descriptor cannot create the file.
  if (replay.errors.find("Can't open file: " + reports_.path().native()) != std::string::npos) {
    send_reports_to("stderr");
    reports_to_stderr_ = true;
    replay = run(input, limit, Errors::kKept);
  }
  // Keeping its output may be all that made it slow, or what took it past a limit on the size of files.
  if ((replay.ending == Replay::Ending::kTimedOut && flooded_) ||
      (replay.ending == Replay::Ending::kSignalled && replay.code == SIGXFSZ)) {
    server_.reset();
    Replay quiet = run(input, limit, Errors::kDropped);
    server_.reset();
    if (quiet.ending != Replay::Ending::kTimedOut) return quiet;
  }
  return replay;
}

Replay Replayer::run(ByteView input, std::chrono::milliseconds limit, Errors errors) {
  input_file_.write(input);
  reports_.repair();
  watch_.start(input_file_.path());
  const pid_t child = start_child(errors);
  if (child == 0) return {.ending = Replay::Ending::kLost};
  const Reply reply = server_->link.await(
      child,
      [this, limit] {
        return Pulse{0, limit + (emulator_ ? emulator_->allowance() : 0ns)};
      },
      [&] {
        server_->errors.trim();
        server_->stacks.drain();
        return keep_going_();
      });

  Replay replay;
  bool server_alive = reply.kind != Reply::Kind::kServerGone;
  if (reply.kind == Reply::Kind::kWord) {
    const auto status = static_cast<int>(reply.word);
    replay.ending = WIFSIGNALED(status) ? Replay::Ending::kSignalled : Replay::Ending::kExited;
    replay.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  } else if (!server_alive) {
    replay.ending = Replay::Ending::kLost;
  } else {
    const bool swollen = reply.kind == Reply::Kind::kOutOfMemory;
    if (swollen || reply.kind == Reply::Kind::kTimedOut) {
      replay.ending = swollen ? Replay::Ending::kOutOfMemory : Replay::Ending::kTimedOut;
      if (!emulator_) sample_stacks(child);
    }
    server_alive = server_->link.kill_child(child);
  }
  flooded_ = server_->errors.flooded();
  replay.errors = server_->errors.take();
  drop_complaints_about_printer(replay.errors);
  if (target_.network) replay.conversation = take_conversation(replay.errors);
  replay.stacks = server_->stacks.take();
  replay.reports = take_reports(reports_.path(), child);
  replay.took_input = input_file_.stdin_was_read() || watch_.was_used();
  replay.failed_to_load = server_->prints_stacks && replay.stacks.empty() && !replay.took_input;
  if (emulator_) replay.last_blocks = emulator_->take_last_blocks();
  if (!server_alive) server_.reset();
  return replay;
}

}  // namespace beagle
