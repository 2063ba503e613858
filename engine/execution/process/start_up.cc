#include "engine/execution/process/start_up.h"

#include <fcntl.h>
#include <sys/personality.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "base/elf_file.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "engine/execution/process/waiting.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;

/// What is waiting in the pipe, as one line.
std::string first_words(int fd) {
  std::array<char, 400> text{};
  const ssize_t size = std::max<ssize_t>(::read(fd, text.data(), text.size()), 0);
  std::string line{text.data(), static_cast<std::size_t>(size)};
  std::replace(line.begin(), line.end(), '\n', ' ');
  line.erase(line.find_last_not_of(' ') + 1);
  return line;
}

/// Sanitizers before LLVM 18 and GCC 14 fail at random with more than 28 bits of randomness in addresses.
bool addresses_are_too_random() {
  constexpr int kTolerated = 28;
  if (can_fix_addresses()) return false;
  int bits = 0;  // Only root may read it.
  return !(std::ifstream{"/proc/sys/vm/mmap_rnd_bits"} >> bits) || bits > kTolerated;
}

/// The loader passes over these, with a line on a stderr that nobody reads.
std::vector<std::string> missing_preloads(const TargetOptions& options) {
  std::string list = users_variable(options, "LD_PRELOAD").value_or("");
  std::ranges::replace(list, ':', ' ');
  std::vector<std::string> missing;
  std::istringstream words{list};
  for (std::string path; words >> path;) {
    const bool is_plain_path = path.find('/') != std::string::npos && path.find('$') == std::string::npos;
    if (is_plain_path && ::access(path.c_str(), R_OK) != 0) missing.push_back(path);
  }
  return missing;
}

}  // namespace

bool can_fix_addresses() {
  const int own = ::personality(0xffffffff);
  return own >= 0 && ::personality(static_cast<unsigned long>(own) | ADDR_NO_RANDOMIZE) >= 0 &&
         ::personality(static_cast<unsigned long>(own)) >= 0;
}

void warn_of_surroundings(const TargetOptions& options, const TargetFile& file, const ExecutorHooks& hooks) {
  const std::string name = quote(options.command.front());
  if (!options.emulated) {
    for (const std::string& path : missing_preloads(options))
      hooks.notice("Cannot read " + quote(path) + ", so it is not preloaded. Check AFL_PRELOAD.");
  }
  if (file.sanitizers.reserve_address_space() && addresses_are_too_random()) {
    hooks.notice(
        "This system does not let Beagle turn off address randomisation, and an older sanitizer may "
        "then fail at random while starting. If " +
        name +
        " does, set vm.mmap_rnd_bits=28, or give the container "
        "--security-opt seccomp=unconfined.");
  }
  if (file.runtime == TargetFile::Runtime::kBeagle && !file.replaces_libfuzzer &&
      ElfFile{file.path}.has_section("__sancov_cntrs")) {
    hooks.notice(
        "No coverage from the parts of " + name +
        " that plain clang built with -fsanitize=fuzzer-no-link. Compile them with afl-cc, which takes "
        "the same flags, or link libBeagleFuzzer.a in the place of -fsanitize=fuzzer.");
  }
}

StandardStreams::StandardStreams(const TargetOptions& options, const InputFile& input, int stderr_fd)
    : null_device_{open_file("/dev/null", O_RDWR)} {
  const auto output = [&](int own) { return options.show_output ? own : null_device_.get(); };
  streams_ = {{input.stdin_fd() >= 0 ? input.stdin_fd() : null_device_.get(), STDIN_FILENO},
              {output(STDOUT_FILENO), STDOUT_FILENO},
              {stderr_fd >= 0 ? stderr_fd : output(STDERR_FILENO), STDERR_FILENO}};
}

std::vector<Handover> StandardStreams::with(std::initializer_list<Handover> others) const {
  std::vector<Handover> all = streams_;
  all.insert(all.end(), others);
  return all;
}

Reply await_hello(ServerLink& server, const TargetOptions& options, const ExecutorHooks& hooks) {
  constexpr auto kSlice = 100ms;
  for (auto waited = 0ms; waited < options.start_limit; waited += kSlice) {
    const Reply reply = server.receive(kSlice);
    if (reply.kind != Reply::Kind::kTimedOut) return reply;
    // A stop that is asked for during an ordinary start should not be reported as the program's failure.
    if (waited >= 1s && !hooks.keep_going()) break;
  }
  return {Reply::Kind::kTimedOut};
}

UserError failure_to_start(const TargetOptions& options, bool deferred, Reply reply,
                           const Supervisor& supervisor, const std::function<Reply(int)>& launch) {
  const std::string name = quote(options.command.front());
  const std::string goal = deferred ? "the end of its initialisation" : "main()";
  std::string try_alone = "Run the same command by itself, on one of the seeds, to see what it needs.";
  if (!users_variable(options, "LD_PRELOAD").value_or("").empty())
    try_alone += " If it works there, try --exec spawn, or leave out the preloaded library (AFL_PRELOAD).";
  if (reply.kind == Reply::Kind::kTimedOut) {
    if (const std::optional<std::string> waiting = find_waiting(supervisor.server_id())) {
      return UserError{{.problem = name + " did not get to " + goal + " in time.",
                        .cause = "It is waiting " + *waiting + ".",
                        .remedy = kRemedyForWaiting}};
    }
    return UserError{{.problem = name + " did not get to " + goal + " in time.",
                      .cause = "Its start-up code is slow, or waits for something.",
                      .remedy = try_alone + " AFL_FORKSRV_INIT_TMOUT sets the limit, in milliseconds."}};
  }
  const auto [listener, speaker] = Pipe{O_NONBLOCK};
  launch(speaker.get());
  const std::string said = first_words(listener.get());
  const std::string silent_cause =
      options.skip_binary_check ? "It crashed or exited while starting, or runs nothing that is instrumented."
                                : "It crashed or exited while starting, without a message.";
  return UserError{
      {.problem = name + " ended before it got to " + goal + ".",
       .cause = said.empty() ? silent_cause : "It said: " + quote(said) + ".",
       .remedy = options.memory_limit ? "Raise the memory limit (-m), or leave it out." : try_alone}};
}

UserError server_keeps_dying(const TargetOptions& options) {
  return UserError{
      {.problem = "The fork server in " + quote(options.command.front()) + " keeps dying.",
       .cause = "The machine may be out of memory or processes, or the program kills its parent.",
       .remedy = "Check 'free' and 'ulimit -u', or try --exec spawn."}};
}

}  // namespace beagle
