#include "engine/bugs/input_watch.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

namespace beagle {
namespace {

/// Mapping a file raises no event, but sets its time of access if that was long ago.
constexpr time_t kLongAgo = 1;

}  // namespace

InputWatch::InputWatch() : events_{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)} {}

bool InputWatch::take_events() {
  std::array<char, 4096> buffer;
  bool any = false;
  while (::read(events_.get(), buffer.data(), buffer.size()) > 0) any = true;
  return any;
}

void InputWatch::start(const std::filesystem::path& file) {
  file_ = file;
  const std::array<timespec, 2> times{{{kLongAgo, 0}, {0, UTIME_OMIT}}};
  watching_ = events_ && ::utimensat(AT_FDCWD, file.c_str(), times.data(), 0) == 0 &&
              ::inotify_add_watch(events_.get(), file.c_str(), IN_OPEN | IN_ACCESS) >= 0;
  if (watching_) static_cast<void>(take_events());
}

bool InputWatch::was_used() {
  struct stat status {};
  return !watching_ || take_events() || ::stat(file_.c_str(), &status) != 0 || status.st_atime != kLongAgo;
}

}  // namespace beagle
