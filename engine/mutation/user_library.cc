#include "engine/mutation/user_library.h"

#include <dlfcn.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/wire/limits.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

/// In the place of a signal's number.
constexpr int kExited = -1;

void* open_library(const fs::path& path) {
  // dlopen() would look for a bare name everywhere but in the working folder.
  std::error_code error;
  const bool local = !path.has_parent_path() && fs::exists(path, error);
  return ::dlopen((local ? "." / path : path).c_str(), RTLD_NOW | RTLD_LOCAL);
}

}  // namespace

void UserLibrary::Landing::prepare() {
  if (static bool prepared = false; std::exchange(prepared, true)) return;
  static std::array<char, 1U << 16> spare_stack;  // The crash may be an overflow of the usual one.
  const stack_t stack{spare_stack.data(), 0, spare_stack.size()};
  check(::sigaltstack(&stack, nullptr), "handle signals");
  struct sigaction action {};
  action.sa_flags = SA_ONSTACK | SA_NODEFER;
  action.sa_handler = [](int signal) {
    if (ready) siglongjmp(place, signal);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT})
    check(::sigaction(signal, &action, nullptr), "handle signals");
  const auto on_exit = [] {
    if (ready) siglongjmp(place, kExited);
  };
  if (std::atexit(on_exit) != 0) throw system_failure("watch the library", ENOMEM);
}

void UserLibrary::report_crash(const char* function, int signal) {
  crashed_ = true;
  refuse(
      format("Its %s() ", function) +
          (signal == kExited ? "called exit()." : format("crashed: %s.", ::strsignal(signal))),
      "Mend it; the same command resumes the campaign. A library that reads AFL++'s own state cannot work, "
      "since afl_custom_init() is given a null pointer for that.");
}

UserLibrary::UserLibrary(const fs::path& path, const char* variable)
    : description_{quote(path.native()) + " (" + variable + ")"}, handle_{open_library(path), ::dlclose} {
  if (!handle_) {
    refuse("The loader says: " + printable(::dlerror()) + ".",
           "Check the path, and build the library with a plain compiler and -shared -fPIC.");
  }
  Landing::prepare();
}

void* UserLibrary::symbol(const char* name) const { return ::dlsym(handle_.get(), name); }

void UserLibrary::refuse(const std::string& cause, const std::string& remedy) const {
  throw UserError{
      {.problem = "Cannot use the library " + description_ + ".", .cause = cause, .remedy = remedy}};
}

ByteView UserLibrary::checked(const std::uint8_t* data, std::size_t size, const char* function) const {
  if (data == nullptr) return {};
  if (size > wire::kMaxInputSize) {
    refuse(format("Its %s() returned %zu bytes.", function, size),
           format("Keep inputs within %u bytes.", wire::kMaxInputSize));
  }
  return {data, size};
}

}  // namespace beagle
