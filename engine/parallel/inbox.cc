#include "engine/parallel/inbox.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <csignal>
#include <utility>

#include "base/error.h"
#include "base/unique_fd.h"
#include "base/wire/limits.h"
#include "engine/storage/test_files.h"

namespace beagle {
namespace {

/// At one try a second, this outlasts the minute for which NFS may remember that a file is missing.
constexpr int kMostIdleTries = 90;

/// A writer may stall for longer than any settling time. The kernel knows of those on this host, and refuses
/// a lease while there is one.
bool open_for_writing(int fd) {
  // A writer that comes during the lease raises a signal, and this one is ignored.
  if (::fcntl(fd, F_SETSIG, SIGURG) < 0) return false;
  if (::fcntl(fd, F_SETLEASE, F_RDLCK) == 0) {
    ::fcntl(fd, F_SETLEASE, F_UNLCK);  // Closing would end it too.
    return false;
  }
  // NFS gives the same answer for any file that the server has not delegated.
  struct statfs system {};
  return errno == EAGAIN && ::fstatfs(fd, &system) == 0 && system.f_type != NFS_SUPER_MAGIC;
}

}  // namespace

void Inbox::clear() {
  untried_.clear();
  waiting_.clear();
}

bool Inbox::ready(Clock::time_point now) const {
  return !untried_.empty() || (!waiting_.empty() && waiting_.front().due <= now);
}

std::optional<Offer> Inbox::take(Bytes& bytes) {
  std::deque<Item>& items = untried_.empty() ? waiting_ : untried_;
  Item item = std::move(items.front());
  items.pop_front();
  const Reading reading = read(item, bytes);
  if (reading == Reading::kDone) return std::move(item.offer);
  if (reading == Reading::kLater && ++item.idle_tries <= kMostIdleTries) {
    item.due = Clock::now() + kSettlingTime;
    waiting_.push_back(std::move(item));
  }
  return std::nullopt;
}

Inbox::Reading Inbox::read(Item& item, Bytes& bytes) const {
  // Opening makes NFS ask the server; stat() alone may answer from a cache.
  const std::string path = folder_.native() + "/" + item.offer.name;
  const UniqueFd file{::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) < 0) return Reading::kLater;
  if (!S_ISREG(status.st_mode) || status.st_size > wire::kMaxInputSize) return Reading::kNever;

  const bool changed = std::exchange(item.stamp, Stamp::of(status)) != Stamp::of(status);
  if (changed) item.idle_tries = 0;
  if (status.st_size == 0) return Reading::kLater;
  if (!item.offer.whole && (changed || open_for_writing(file.get()))) return Reading::kLater;

  bytes.resize(static_cast<std::size_t>(status.st_size));
  const bool all =
      retry_on_signal([&] { return ::read(file.get(), bytes.data(), bytes.size()); }) == status.st_size &&
      ::fstat(file.get(), &status) == 0 && Stamp::of(status) == item.stamp;
  if (!all) return Reading::kLater;
  try {
    bytes = with_stored_options(path, std::move(bytes));
  } catch (const UserError&) {
    return Reading::kLater;  // Its owner may be replacing them.
  }
  return Reading::kDone;
}

}  // namespace beagle
