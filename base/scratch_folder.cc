#include "base/scratch_folder.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <random>

#include "base/close_between.h"
#include "base/error.h"

#include "base/process.h"
#include "base/text.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

/// Whatever their modes.
void remove_contents(const fs::path& folder, const std::set<fs::path>& spared, std::error_code& error) {
  for (fs::directory_iterator entry{folder, error}, end; !error && entry != end; entry.increment(error)) {
    if (!entry->is_symlink(error) && entry->is_directory(error)) {
      fs::permissions(*entry, fs::perms::owner_all, error);
      remove_contents(*entry, spared, error);
    }
    if (error || (!spared.contains(entry->path()) && !fs::remove(*entry, error))) return;
  }
}

[[noreturn]] void be_janitor(int lifeline, const fs::path& folder) {
  // None of these can fail in a new child. It must hold nothing of its parent's open, and outlive its
  // signals.
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  ::setsid();
  ::prctl(PR_SET_NAME, "afl-janitor");
  ::dup2(lifeline, STDIN_FILENO);
  close_between(STDOUT_FILENO, INT32_MAX);
  char never = 0;
  if (::read(STDIN_FILENO, &never, 1) != 0) ::_exit(1);
  // Whoever writes there may take a moment to stop.
  std::error_code error;
  for (int attempt = 0; attempt < 100; ++attempt) {
    fs::remove_all(folder, error);
    if (!error) break;
    ::usleep(20'000);
  }
  ::_exit(0);
}

}  // namespace

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::random_device random;
  path_ = parent / format("beagle-%08x%08x", random(), random());
  auto [far_end, near_end] = Pipe{};
  lifeline_ = std::move(near_end);
  janitor_ = check(::fork(), "start a process");
  if (janitor_ == 0) be_janitor(far_end.get(), path_);
  if (::mkdir(path_.c_str(), 0700) == 0) {
    repair();
    return;
  }
  const int error_number = errno;
  dismiss_janitor();
  throw system_failure("make a folder in " + quote(parent.native()), error_number);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  remove_contents(path_, {}, ignored);
  fs::remove_all(path_, ignored);
  dismiss_janitor();
}

void ScratchFolder::repair() const {
  ::mkdir(path_.c_str(), 0700);
  ::chmod(path_.c_str(), ::geteuid() == 0 ? 0711 : 0700);
}

void ScratchFolder::share() const {
  if (::geteuid() == 0) check(::chmod(path_.c_str(), 01733), "share " + quote(path_.native()));
}

void ScratchFolder::empty(const std::set<fs::path>& spared) const {
  std::error_code error;
  remove_contents(path_, spared, error);
  // A child that the run left may be at work in it, until it is ended too.
  if (error && error != std::errc::directory_not_empty && error != std::errc::no_such_file_or_directory)
    throw system_failure("empty " + quote(path_.native()), error.value());
}

void ScratchFolder::dismiss_janitor() const {
  ::kill(janitor_, SIGKILL);
  retry_on_signal([&] { return ::waitpid(janitor_, nullptr, 0); });
}

}  // namespace beagle
