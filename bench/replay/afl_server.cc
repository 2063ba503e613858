#include "bench/replay/afl_server.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/shm.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/error.h"

namespace beagle::bench {
namespace {

constexpr int kCommandFd = 198;
constexpr int kReplyFd = 199;
constexpr std::size_t kLargestMap = 8 << 20;

/// What AFL++'s afl-fuzz sets.
constexpr const char* kAsanOptions =
    "abort_on_error=1:detect_leaks=0:malloc_context_size=0:symbolize=0:allocator_may_return_null=1:"
    "detect_odr_violation=0:handle_segv=0:handle_sigbus=0:handle_abort=0:handle_sigfpe=0:handle_sigill=0";

struct Pipe {
  Pipe() {
    int ends[2];
    check(::pipe2(ends, O_CLOEXEC), "make a pipe");
    reader.reset(ends[0]);
    writer.reset(ends[1]);
  }
  UniqueFd reader;
  UniqueFd writer;
};

}  // namespace

AflServer::AflServer(std::vector<std::string> command) : input_{open_file(input_path_, O_RDWR | O_CREAT)} {
  const int map_id = check(::shmget(IPC_PRIVATE, kLargestMap, IPC_CREAT | 0600), "make the coverage map");
  map_ = ::shmat(map_id, nullptr, 0);
  // Linux lets the target attach a segment that is marked for removal.
  check(::shmctl(map_id, IPC_RMID, nullptr), "release the coverage map");
  check(reinterpret_cast<std::intptr_t>(map_), "attach the coverage map");
  start(std::move(command), map_id);
  shake_hands();
}

AflServer::~AflServer() {
  ::kill(pid_, SIGKILL);
  retry_on_signal([&] { return ::waitpid(pid_, nullptr, 0); });
  ::shmdt(map_);
}

void AflServer::start(std::vector<std::string> command, int map_id) {
  const UniqueFd null = open_file("/dev/null", O_RDWR);
  int standard_input = input_.get();
  std::vector<char*> words;
  for (std::string& word : command) {
    if (word == "@@") {
      word = input_path_;
      standard_input = null.get();
    }
    words.push_back(word.data());
  }
  words.push_back(nullptr);

  Pipe commands;
  Pipe replies;
  pid_ = check(::fork(), "start the target");
  if (pid_ == 0) {
    if (::dup2(standard_input, 0) >= 0 && ::dup2(null.get(), 1) >= 0 && ::dup2(null.get(), 2) >= 0 &&
        ::dup2(commands.reader.get(), kCommandFd) >= 0 && ::dup2(replies.writer.get(), kReplyFd) >= 0 &&
        ::setenv("__AFL_SHM_ID", std::to_string(map_id).c_str(), 1) == 0 &&
        ::setenv("AFL_MAP_SIZE", std::to_string(kLargestMap).c_str(), 1) == 0 &&
        ::setenv("LD_BIND_NOW", "1", 1) == 0 && ::setenv("ASAN_OPTIONS", kAsanOptions, 0) == 0) {
      ::execv(words[0], words.data());
    }
    ::_exit(127);
  }
  commands_ = std::move(commands.writer);
  replies_ = std::move(replies.reader);
}

void AflServer::shake_hands() {
  constexpr std::uint32_t kHelloSince420 = 0x41464c01;
  constexpr std::uint32_t kOlderHelloWithMapSize = 0xc0000001;
  const std::uint32_t hello = receive();
  if (hello == kHelloSince420) {
    send(~hello);
    if ((receive() & 1) != 0) map_size_ = receive();
    static_cast<void>(receive());  // The hello again.
  } else if ((hello & kOlderHelloWithMapSize) == kOlderHelloWithMapSize) {
    map_size_ = ((hello & 0x00fffffe) >> 1) + 1;
  }
  map_size_ = std::min(map_size_, kLargestMap);
}

void AflServer::run(ByteView input, std::chrono::milliseconds timeout) {
  check(::pwrite(input_.get(), input.data(), input.size(), 0), "write the input");
  check(::ftruncate(input_.get(), static_cast<off_t>(input.size())), "write the input");
  check(::lseek(input_.get(), 0, SEEK_SET), "rewind the input");
  std::memset(map_, 0, map_size_);
  send(0);
  const auto child = static_cast<pid_t>(receive());
  pollfd status{.fd = replies_.get(), .events = POLLIN, .revents = 0};
  const bool late = check(::poll(&status, 1, static_cast<int>(timeout.count())), "wait for the target") == 0;
  if (late && child > 0) ::kill(child, SIGKILL);
  static_cast<void>(receive());
}

void AflServer::send(std::uint32_t word) const {
  check(::write(commands_.get(), &word, sizeof word), "write to the fork server");
}

std::uint32_t AflServer::receive() const {
  std::uint32_t word = 0;
  if (::read(replies_.get(), &word, sizeof word) == sizeof word) return word;
  throw UserError{{.problem = "The target's fork server does not answer.",
                   .cause = "The program is missing, or was not built by AFL++.",
                   .remedy = "Build it with 'bench/build.sh aflpp', and give its path."}};
}

}  // namespace beagle::bench
