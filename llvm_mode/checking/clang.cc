#include "llvm_mode/checking/clang.h"

#include <glob.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "llvm_mode/checking/flags.h"
#include "llvm_mode/wrapper/compiler.h"
#include "llvm_mode/wrapper/response_files.h"
#include "llvm_mode/wrapper/settings.h"

namespace beagle::checking {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxErrorLength = 240;

UniqueFd memory_file() {
  return UniqueFd{check(::memfd_create("clang", MFD_CLOEXEC), "make a file for clang")};
}

std::string first_error(const std::string& messages) {
  const std::vector<std::string> lines = split(messages, '\n');
  for (const std::string& line : lines) {
    for (const char* const sign : {"undefined reference", "multiple definition", "cannot find", "error"}) {
      const std::size_t at = line.find(sign);
      if (at == std::string::npos || line.find("command failed") != std::string::npos) continue;
      // What the linker puts before its complaint is the name of an object in the cache.
      return line.substr(sign == std::string_view{"error"} ? 0 : at);
    }
  }
  return lines.empty() ? "clang ended without a word" : lines.front();
}

}  // namespace

ClangProcess::ClangProcess(const ClangCommand& command) : messages_{memory_file()} {
  Arguments arguments = command.arguments;
  arguments.insert(arguments.end(), {"-fintegrated-cc1", "-fno-crash-diagnostics", "-o", command.output});
  // As a response file, since a link's may be too long for the kernel.
  const UniqueFd words = memory_file();
  write_all(words.get(), as_bytes(wrapper::join_response_file(arguments)), "clang's arguments");
  const fs::path program = clang_path(command.cxx);
  const fs::path scratch = command.output.parent_path();
  Arguments variables{"TMPDIR=" + scratch.string(), "LC_ALL=C"};
  // For the linker. A relative folder would lie in the one that the record names.
  variables.emplace_back("PATH=");
  const char* const search = wrapper::variable("PATH");
  for (const std::string& folder : split(search != nullptr ? search : "", ':')) {
    if (folder.starts_with('/')) variables.back() += folder + ':';
  }
  variables.back() += "/usr/bin";
  std::vector<const char*> environment;
  for (const std::string& variable : variables) environment.push_back(variable.c_str());
  environment.push_back(nullptr);

  const pid_t parent = ::getpid();
  id_ = check(::fork(), "start clang");
  if (id_ > 0) return;
  if (::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && ::getppid() == parent &&
      ::dup2(words.get(), STDIN_FILENO) >= 0 && ::dup2(messages_.get(), STDOUT_FILENO) >= 0 &&
      ::dup2(messages_.get(), STDERR_FILENO) >= 0 &&
      (::chdir(command.folder.c_str()) == 0 || ::chdir(scratch.c_str()) == 0)) {
    ::execle(program.c_str(), program.c_str(), "@/proc/self/fd/0", nullptr, environment.data());
  }
  std::perror(program.c_str());
  ::_exit(1);
}

ClangProcess::~ClangProcess() {
  if (status_) return;
  ::kill(id_, SIGKILL);
  retry_on_signal([&] { return ::waitpid(id_, nullptr, 0); });
}

void ClangProcess::wait(int flags) {
  int status = 0;
  if (!status_ &&
      check(retry_on_signal([&] { return ::waitpid(id_, &status, flags); }), "wait for clang") == id_)
    status_ = status;
}

bool ClangProcess::has_ended() {
  wait(WNOHANG);
  return status_.has_value();
}

std::optional<std::string> ClangProcess::error() {
  wait(0);
  if (status_ == 0) return std::nullopt;
  std::string messages(1U << 16, '\0');
  messages.resize(static_cast<std::size_t>(
      check(::pread(messages_.get(), messages.data(), messages.size(), 0), "hear clang")));
  return printable(first_error(messages).substr(0, kMaxErrorLength));
}

fs::path clang_path(bool cxx) { return fs::path{wrapper::clang_folder()} / (cxx ? "clang++" : "clang"); }

fs::path sanitizer_runtime(const std::string& name) {
  const std::string folder = std::string{wrapper::clang_folder()} + "/../lib*/clang/*/lib/";
  const std::string pattern =
      folder + "{linux/libclang_rt." + name + "-x86_64,x86_64*/libclang_rt." + name + "}.a";
  glob_t found{};
  fs::path path = ::glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0 ? found.gl_pathv[0] : "";
  ::globfree(&found);
  return path;
}

}  // namespace beagle::checking
