#include "base/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/error.h"
#include "base/text.h"

namespace beagle {

namespace fs = std::filesystem;

std::optional<fs::path> find_program(const std::string& name, const fs::path& except) {
  const char* const search_path = name.find('/') != std::string::npos ? ":" : std::getenv("PATH");
  std::istringstream folders{search_path != nullptr ? search_path : "/usr/bin:/bin"};
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path path = fs::path{folder} / name;
    std::error_code error;
    if (fs::is_regular_file(path, error) && ::access(path.c_str(), X_OK) == 0 &&
        !fs::equivalent(path, except, error))
      return fs::absolute(path);
  }
  return std::nullopt;
}

fs::path require_program(const std::string& name) {
  if (const std::optional<fs::path> path = find_program(name)) return *path;
  const std::string missing = "Cannot find the program " + quote(name) + ".";
  if (name.find('/') == std::string::npos) {
    throw UserError{{.problem = missing,
                     .cause = "It is in no folder of PATH.",
                     .remedy = find_program("./" + name)
                                   ? "For the one in this folder, write " + quote("./" + name) + "."
                                   : "Give its path after '--'."}};
  }
  if (std::error_code error; !fs::exists(name, error)) {
    throw UserError{{.problem = missing,
                     .cause = "There is no such file.",
                     .remedy = "Check the path after '--', and that the program has been built."}};
  }
  throw UserError{{.problem = "Cannot run " + quote(name) + ".",
                   .cause = "It is not an executable file.",
                   .remedy = "Name the program itself after '--', or make it executable with 'chmod +x'."}};
}

std::vector<std::string> our_variables() {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
  return variables;
}

std::vector<char*> null_terminated(const std::vector<std::string>& words) {
  std::vector<char*> list(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) list[i] = const_cast<char*>(words[i].c_str());
  return list;
}

pid_t start_process(const std::vector<std::string>& command, std::array<int, 3> streams,
                    const std::optional<std::vector<std::string>>& environment, int orphan_signal) {
  const std::vector<char*> arguments = null_terminated(command);
  const std::vector<char*> variables = environment ? null_terminated(*environment) : std::vector<char*>{};
  const pid_t id = check(::fork(), "start " + quote(command.front()));
  if (id != 0) return id;
  if (::setsid() >= 0 && ::prctl(PR_SET_PDEATHSIG, orphan_signal) == 0 &&
      ::dup2(streams[0], STDIN_FILENO) >= 0 && ::dup2(streams[1], STDOUT_FILENO) >= 0 &&
      ::dup2(streams[2], STDERR_FILENO) >= 0) {
    ::execvpe(arguments.front(), arguments.data(), environment ? variables.data() : environ);
  }
  std::perror(arguments.front());
  ::_exit(127);
}

std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  if (std::ifstream list{"/proc/thread-self/children"}) {
    for (pid_t child = 0; list >> child;) children.push_back(child);
    return children;
  }
  // Not every kernel keeps that list. Waiting for a process fails unless it is a child.
  std::error_code error;
  for (fs::directory_iterator entry{"/proc", error}; entry != fs::directory_iterator{};
       entry.increment(error)) {
    const auto process = static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
    siginfo_t info{};
    if (process > 0 && ::waitid(P_PID, static_cast<id_t>(process), &info, WEXITED | WNOHANG | WNOWAIT) == 0) {
      children.push_back(process);
    }
  }
  return children;
}

Pipe::Pipe(int flags) {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC | flags), "create a pipe");
  reader.reset(ends[0]);
  writer.reset(ends[1]);
}

}  // namespace beagle
