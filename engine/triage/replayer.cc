#include "engine/triage/replayer.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/coprocess.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/wire/protocol.h"
#include "base/wire/stack_printer.h"
#include "engine/execution/server_link.h"
#include "engine/execution/supervisor.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// These come after the user's own settings, because the report has to be found and read. Symbolising it
/// here would start a symbolizer for every run.
constexpr std::string_view kReadableReport =
    ":symbolize=0:color=never:log_path=stderr:stack_trace_format=DEFAULT:strip_path_prefix='':print_summary="
    "1:"
    "handle_segv=1:handle_sigbus=1:handle_sigfpe=1:handle_abort=0:malloc_context_size=30";

constexpr int kSamples = 12;

/// Keeps the end of what a program writes to a pipe.
class Capture {
 public:
  Capture() {
    std::array<int, 2> ends{};
    check(::pipe2(ends.data(), O_CLOEXEC), "create a pipe to the target");
    ours_.reset(ends[0]);
    theirs_.reset(ends[1]);
    check(::fcntl(ours_.get(), F_SETFL, O_NONBLOCK), "create a pipe to the target");
    ::fcntl(ours_.get(), F_SETPIPE_SZ, kKept);  // If refused, a talkative program waits more often.
  }

  [[nodiscard]] int their_end() const { return theirs_.get(); }

  /// Takes in what has come, waiting at most `patience` for it to start. Gives false if nothing has.
  bool drain(std::chrono::milliseconds patience = 0ms) {
    pollfd readable{ours_.get(), POLLIN, 0};
    if (::poll(&readable, 1, static_cast<int>(patience.count())) <= 0) return false;
    std::array<char, 1U << 16> buffer;
    for (std::size_t taken = 0; taken <= kKept; taken += buffer.size()) {
      const ssize_t size = ::read(ours_.get(), buffer.data(), buffer.size());
      if (size <= 0) break;
      text_.append(buffer.data(), static_cast<std::size_t>(size));
    }
    if (text_.size() > kKept) text_.erase(0, text_.size() - kKept);
    return true;
  }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::string take() {
    drain();
    return std::exchange(text_, {});
  }

 private:
  static constexpr std::size_t kKept = 1U << 20;

  UniqueFd ours_;
  UniqueFd theirs_;
  std::string text_;
};

fs::path locate(const std::string& name) {
  if (const std::optional<fs::path> path = find_program(name)) return *path;
  throw UserError{{.problem = "Cannot run the program " + quote(name) + ".",
                   .cause = "There is no executable file of that name.",
                   .remedy = "Check that it has been built, and give its path after '--'."}};
}

void extend_variable(Launch& launch, const std::string& name, std::string_view addition) {
  auto entry = launch.find_variable(name);
  if (entry == launch.environment.end()) entry = launch.environment.insert(entry, name + "=");
  *entry += addition;
}

UniqueFd open_stack_printer() {
  const fs::path path = executable_directory() / "../lib/beagle/beagle-stack.so";
  return UniqueFd{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
}

}  // namespace

struct Replayer::Server {
  Server(Launch launch, const std::optional<Emulator>& emulator, const InputFile& input,
         std::uint64_t resident_limit)
      : link{resident_limit} {
    const UniqueFd null_device = open_file("/dev/null", O_RDWR);
    std::vector<Handover> descriptors{
        {input.stdin_fd() >= 0 ? input.stdin_fd() : null_device.get(), STDIN_FILENO},
        {null_device.get(), STDOUT_FILENO},
        {errors.their_end(), STDERR_FILENO},
        {stacks.their_end(), wire::kStackFd},
        {link.control_end(), wire::kFreshServer.control},
        {link.status_end(), wire::kFreshServer.status}};
    const UniqueFd printer = open_stack_printer();
    if (emulator) {
      launch = emulator->wrap(launch, descriptors);
    } else if (printer) {
      descriptors.push_back({printer.get(), wire::kStackPrinterFd});
      extend_variable(launch, "LD_PRELOAD", format(":/proc/self/fd/%d", wire::kStackPrinterFd));
    }
    supervisor.emplace(launch, descriptors, Supervisor::Server::kSpawning);
    link.handed_over();
    static_cast<void>(link.receive(10s));  // Its greeting. Without one, asking for a child fails.
  }

  Capture errors;
  Capture stacks;
  ServerLink link;
  std::optional<Supervisor> supervisor;
};

Replayer::Replayer(const TargetOptions& target, bool detect_leaks, std::function<bool()> keep_going)
    : input_file_{target},
      launch_{make_launch(target, locate(target.command.at(0)), input_file_.path())},
      resident_limit_{target.resident_limit},
      keep_going_{std::move(keep_going)} {
  for (const char* name : {"ASAN_OPTIONS", "MSAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS", "LSAN_OPTIONS"}) {
    extend_variable(launch_, name, kReadableReport);
  }
  extend_variable(launch_, "ASAN_OPTIONS", ":verify_asan_link_order=0");
  extend_variable(launch_, "UBSAN_OPTIONS", ":print_stacktrace=1:report_error_type=1");
  if (detect_leaks) extend_variable(launch_, "ASAN_OPTIONS", ":detect_leaks=1");
  if (target.emulated) emulator_.emplace(target, launch_.program).record_last_blocks();
}

Replayer::~Replayer() = default;

pid_t Replayer::start_child() {
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (!server_) server_ = std::make_unique<Server>(launch_, emulator_, input_file_, resident_limit_);
    if (const pid_t child = server_->link.fork_child(); child != 0) return child;
    server_.reset();
  }
  throw UserError{{.problem = "Cannot start " + quote(launch_.arguments.front()) + " to replay an input.",
                   .cause = "The machine may be out of memory or processes.",
                   .remedy = "Check 'free' and 'ulimit -u'."}};
}

void Replayer::sample_stacks(pid_t child) {
  Capture& stacks = server_->stacks;
  for (int sample = 0; sample < kSamples && ::kill(child, wire::kSampleSignal) == 0; ++sample) {
    do {
      if (!stacks.drain(200ms)) return;
    } while (!stacks.text().ends_with("end\n") && keep_going_());
    std::this_thread::sleep_for(2ms);
  }
}

Replay Replayer::run(ByteView input, std::chrono::milliseconds limit) {
  input_file_.write(input);
  const pid_t child = start_child();
  const Reply reply = server_->link.await(
      child,
      [this, limit] {
        return Pulse{0, limit + (emulator_ ? emulator_->allowance() : 0ns)};
      },
      [&] {
        server_->errors.drain();
        return keep_going_();
      });

  Replay replay;
  bool server_alive = reply.kind != Reply::Kind::kServerGone;
  if (reply.kind == Reply::Kind::kWord) {
    const auto status = static_cast<int>(reply.word);
    replay.ending = WIFSIGNALED(status) ? Replay::Ending::kSignalled : Replay::Ending::kExited;
    replay.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  } else if (server_alive) {
    const bool swollen = reply.kind == Reply::Kind::kOutOfMemory;
    if (swollen || reply.kind == Reply::Kind::kTimedOut) {
      replay.ending = swollen ? Replay::Ending::kOutOfMemory : Replay::Ending::kTimedOut;
      if (!emulator_) sample_stacks(child);
    }
    server_alive = server_->link.kill_child(child);
  }
  replay.errors = server_->errors.take();
  replay.stacks = server_->stacks.take();
  if (emulator_) replay.last_blocks = emulator_->take_last_blocks();
  if (!server_alive) server_.reset();
  return replay;
}

}  // namespace beagle
