#pragma once

// What the emulated descriptors stand for. Each is really open on the null device, so the kernel gives it its
// number, and whatever is written to it past this library is lost harmlessly. All but find() need the Lock.

#include <sys/un.h>

#include <cstddef>
#include <cstdint>

namespace beagle::network {

struct Endpoint {
  enum class Kind : std::uint8_t {
    kSocket,
    /// From accept().
    kConnection,
    /// An end of a pipe or of a pair of sockets, and an eventfd. Servers wake their own threads with these.
    kChannel,
    kCounter,
    kEpoll,
    /// A timer, or a source of signals or of news about files. Nothing ever comes.
    kSilent,
  };
  static constexpr std::size_t kChannelSize = 4096;

  Kind kind;
  bool nonblocking, listening, is_semaphore;
  /// The descriptors that stand for it; 0 if it is free.
  int users;
  /// Rises whenever something arrives, for edge-triggered epoll.
  std::uint32_t arrivals;

  int family, type;
  /// 0 until it is bound.
  std::uint32_t address_size;
  /// The largest kind.
  sockaddr_un address;

  /// A channel's other end, until that is closed.
  Endpoint* peer;
  /// A counter's value, or how many bytes wait in a channel's buffer().
  std::uint64_t count;

  [[nodiscard]] std::uint8_t* buffer() const;
  /// POLLIN and its kin.
  [[nodiscard]] unsigned events() const;
};

inline constexpr int kMaxDescriptors = 1024;

/// Null for a descriptor that is real, or not open.
[[nodiscard]] Endpoint* find(int fd);
/// Gives the new descriptor. `flags` may have O_CLOEXEC and O_NONBLOCK, as those of every such call do.
[[nodiscard]] long open_endpoint(Endpoint::Kind kind, int flags);
/// The kernel has made `copy` a duplicate of `fd`; or has closed `fd`.
void note_duplicate(int fd, int copy);
void note_closed(int fd);

/// Those of any descriptor.
[[nodiscard]] unsigned events_of(int fd, unsigned wanted);
/// Whether an epoll_wait() would have something to tell; and the end of all interest in `fd`. See epoll.cc.
[[nodiscard]] bool has_events(const Endpoint& epoll);
void forget_interests(int fd, const Endpoint* closed);

}  // namespace beagle::network
