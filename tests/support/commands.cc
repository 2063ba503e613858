#include "tests/support/commands.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <tuple>

#include "base/error.h"
#include "base/files.h"

namespace beagle::test {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kLimitSeconds = 240;

[[noreturn]] void become(const Command& command, const fs::path& streams) {
  const auto redirect = [&](int fd, const char* name, int flags) {
    return ::dup2(::open((streams / name).c_str(), flags | O_CLOEXEC, 0600), fd) == fd;
  };
  const rlimit no_core{0, 0};
  if (!redirect(0, "in", O_RDONLY) || !redirect(1, "out", O_WRONLY | O_CREAT) ||
      !redirect(2, "err", O_WRONLY | O_CREAT) || ::setrlimit(RLIMIT_CORE, &no_core) < 0 ||
      (!command.directory.empty() && ::chdir(command.directory.c_str()) < 0)) {
    ::_exit(126);
  }
  for (const auto& [name, value] : command.environment) ::setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> arguments(command.arguments.size() + 1);
  for (std::size_t i = 0; i < command.arguments.size(); ++i) {
    arguments[i] = const_cast<char*>(command.arguments[i].c_str());
  }
  // Ignored under nohup or in a shell's background job, which would change what a command does.
  for (const int number : {SIGHUP, SIGINT, SIGQUIT}) std::signal(number, SIG_DFL);
  ::alarm(kLimitSeconds);
  ::execvp(arguments[0], arguments.data());
  ::_exit(127);
}

}  // namespace

Finished run(const Command& command) {
  const TemporaryDirectory streams;
  write_text(streams.path() / "in", command.input);
  const pid_t pid = check(::fork(), "start a command");
  if (pid == 0) become(command, streams.path());
  int status = 0;
  check(retry_on_signal([&] { return ::waitpid(pid, &status, 0); }), "wait for a command");
  return {.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          .out = read_text(streams.path() / "out"),
          .err = read_text(streams.path() / "err")};
}

std::string tool(const std::string& name) { return executable_directory().parent_path() / "bin" / name; }

fs::path source_path(const fs::path& relative) { return fs::absolute(relative); }

fs::path build_target(const std::string& source, const std::vector<std::string>& flags,
                      const std::map<std::string, std::string>& environment) {
  static const TemporaryDirectory folder;
  static std::map<decltype(std::tuple{source, flags, environment}), fs::path> built;
  if (const auto found = built.find({source, flags, environment}); found != built.end()) return found->second;

  const fs::path file = source_path("tests/targets") / source;
  const fs::path program = folder.path() / (file.stem().string() + "-" + std::to_string(built.size()));
  Command command{.arguments = {tool(file.extension() == ".c" ? "afl-cc" : "afl-c++"), file, "-o", program},
                  .environment = environment};
  command.arguments.insert(command.arguments.end(), flags.begin(), flags.end());
  const Finished compiler = run(command);
  if (compiler.status != 0) throw std::runtime_error{"cannot build " + source + ":\n" + compiler.output()};
  return built[{source, flags, environment}] = program;
}

std::string read_text(const fs::path& path) { return std::string{as_text(read_file(path))}; }

void write_text(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), as_bytes(text), path);
}

}  // namespace beagle::test
