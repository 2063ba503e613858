#include "llvm_mode/network/client.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <unistd.h>

#include "base/wire/limits.h"
#include "base/wire/network.h"
#include "llvm_mode/network/stand_in.h"
#include "llvm_mode/network/text.h"
#include "llvm_mode/network/waiting.h"

extern "C" {
[[gnu::weak, gnu::visibility("default")]] void __lsan_do_leak_check();
/// A checking build's _exit(), which fails if there has been a report.
[[gnu::weak, gnu::visibility("default")]] void checked_exit(int) asm("__wrap__exit");
}

namespace beagle::network::client {
namespace {

/// Copies of standard input and error. A rewound run can use no higher ones.
constexpr int kInputFd = 127, kErrorFd = 126;
/// Of each message that is told.
constexpr std::size_t kBytesTold = 200;

char wanted[sizeof(sockaddr_un) + 8];
bool tells;

/// Null again once it is closed.
Endpoint* server;
Endpoint* connection;
bool has_found_server, is_stream, is_knocking, has_hung_up, was_heard, done;

std::uint8_t input[wire::kMaxInputSize];
bool has_input;
std::size_t input_size, input_used;
iovec message;

/// libc's getenv() may be the program's. The variable is emptied, so that it reaches no other program.
void take_variable(const char* name, char* value, std::size_t room, char** environment) {
  const std::size_t length = runtime::text_length(name);
  for (; *environment != nullptr; ++environment) {
    if (!runtime::starts_with(*environment, name) || (*environment)[length] != '=') continue;
    char* const given = *environment + length + 1;
    copy_bytes(value, given, smaller(runtime::text_length(given), room - 1));
    *given = '\0';
  }
}

[[gnu::constructor]] void start(int /*count*/, char** /*arguments*/, char** environment) {
  char telling[2] = {};
  take_variable(wire::kNetworkVariable, wanted, sizeof wanted, environment);
  take_variable(wire::kTellingVariable, telling, sizeof telling, environment);
  tells = telling[0] != '\0';
  if (!is_on()) return;
  // A failure shows as an input that is never read, or a conversation that is not told.
  sys(SYS_dup3, STDIN_FILENO, kInputFd, O_CLOEXEC);
  sys(SYS_dup3, STDERR_FILENO, kErrorFd, O_CLOEXEC);
}

void tell(const char* text) {
  if (!tells) return;
  Text line;
  line << wire::kTellingPrefix << text << '\n';
  sys(SYS_write, kErrorFd, line.c_str(), line.size());
}

void tell_bytes(const char* speaker, const iovec* pieces, std::size_t count) {
  if (!tells) return;
  Text line;
  line << speaker;
  std::size_t size = 0;
  for (const iovec* piece = pieces; piece != pieces + count; size += piece++->iov_len) {
    for (std::size_t at = 0; at < piece->iov_len && size + at < kBytesTold; ++at)
      line.escape(static_cast<const std::uint8_t*>(piece->iov_base)[at]);
  }
  if (size > kBytesTold) line << "... (" << static_cast<long>(size) << " bytes)";
  tell(line.c_str());
}

/// Gives false for what no client could reach.
bool name(const Endpoint* endpoint, Text& text) {
  if (endpoint == nullptr || endpoint->kind != Endpoint::Kind::kSocket || endpoint->address_size == 0 ||
      (endpoint->type != SOCK_DGRAM && !endpoint->listening))
    return false;
  if (endpoint->family == AF_UNIX) {
    const char* const path = endpoint->address.sun_path;
    text << "unix:" << (path[0] != '\0' ? path[0] : '@');
    for (std::size_t at = 1; at < sizeof endpoint->address.sun_path && path[at] != '\0'; ++at)
      text << path[at];
    return true;
  }
  // It is in the same place for IPv6.
  const long port = __builtin_bswap16(reinterpret_cast<const sockaddr_in&>(endpoint->address).sin_port);
  text << (endpoint->listening ? "tcp:" : "udp:") << port;
  return endpoint->listening || port != 0;
}

bool is_wanted(const char* name) {
  const char* rest = name;
  while (*rest++ != ':') {
  }
  return runtime::same_text(wanted, wire::kFirstPort) || runtime::same_text(wanted, name) ||
         runtime::same_text(wanted, rest);
}

void tell_names() {
  for (int fd = 0; tells && fd < kMaxDescriptors; ++fd) {
    if (Text line; name(find(fd), line << wire::kListensOn)) tell(line.c_str());
  }
}

/// This is where a rewinding looper takes its snapshot.
void read_input() {
  has_input = true;
  sys(SYS_lseek, kInputFd, 0, SEEK_SET);
  for (long count = 0; (count = sys(SYS_read, kInputFd, input + input_size, sizeof input - input_size)) > 0;)
    input_size += static_cast<std::size_t>(count);
}

/// Passes over empty ones.
bool has_message_left() {
  while (input_used < input_size) {
    const wire::Message next = wire::first_message(input + input_used, input_size - input_used);
    if (next.size > 0) break;
    input_used += next.whole_size;
  }
  return input_used < input_size;
}

void send_message(Endpoint& receiver) {
  const wire::Message next = wire::first_message(input + input_used, input_size - input_used);
  message = {input + input_used, next.size};
  input_used += next.whole_size;
  tell_bytes("> ", &message, 1);
  announce(receiver);
}

/// Without the program's exit handlers: it never asked to end, and its other threads would meet their work.
[[noreturn]] void end_run() {
  if (__lsan_do_leak_check != nullptr) __lsan_do_leak_check();
  if (checked_exit != nullptr) checked_exit(0);
  runtime::exit_process(0);
}

}  // namespace

bool is_on() { return wanted[0] != '\0'; }

bool is_own(int fd) { return is_on() && (fd == kInputFd || fd == kErrorFd); }

bool find_server() {
  if (has_found_server) return true;
  for (int fd = 0; fd < kMaxDescriptors; ++fd) {
    // A server's datagram sockets are often for its own queries.
    if (Text text; name(find(fd), text) && is_wanted(text.c_str()) &&
                   (server == nullptr || (find(fd)->listening && !server->listening)))
      server = find(fd);
  }
  if (server == nullptr) return false;
  is_stream = server->listening;
  tell_names();
  if (Text line; name(server, line << wire::kTalksTo)) tell(line.c_str());
  return has_found_server = true;
}

void give_up() {
  tells = true;
  tell_names();
  tell((Text{} << "waits, and has no socket for " << wire::kNetworkVariable << '=' << wanted).c_str());
  runtime::exit_process(1);
}

bool is_unheeded() { return done || is_knocking || message.iov_len > 0; }

bool is_done() { return done; }

void step() {
  if (done) end_run();
  message = {};
  Endpoint* const receiver = is_stream ? connection : server;
  if (receiver != nullptr && !has_input) read_input();
  if (receiver != nullptr && !has_hung_up && has_message_left()) return send_message(*receiver);
  if (connection != nullptr && !has_hung_up) return hang_up_on(*connection);
  // A server that closes at once must not be called for ever.
  if (has_input && !was_heard && has_message_left())
    input_used += wire::first_message(input + input_used, input_size - input_used).whole_size;
  done = !is_stream || server == nullptr || connection != nullptr || is_knocking ||
         (has_input && !has_message_left());
  if (done) return;
  is_knocking = true;
  announce(*server);
}

bool has_news_for(const Endpoint& endpoint) {
  return (is_knocking && &endpoint == server) || message_for(endpoint).iov_len > 0 ||
         has_hung_up_on(endpoint);
}

bool has_hung_up_on(const Endpoint& endpoint) { return has_hung_up && &endpoint == connection; }

void accept(Endpoint& accepted) {
  connection = &accepted;
  is_knocking = has_hung_up = was_heard = false;
  tell("the client connects");
}

iovec message_for(const Endpoint& endpoint) {
  return &endpoint == (is_stream ? connection : server) ? message : iovec{};
}

void consume(std::size_t size) {
  message = {static_cast<std::uint8_t*>(message.iov_base) + size, message.iov_len - size};
  was_heard = true;
}

bool has_been_heard() { return was_heard; }

void hear(const iovec* pieces, std::size_t count) { tell_bytes("< ", pieces, count); }

void hang_up_on(Endpoint& endpoint) {
  if (&endpoint != connection || has_hung_up) return;
  has_hung_up = true;
  tell("the client hangs up");
  announce(endpoint);
}

void forget(const Endpoint& endpoint) {
  if (&endpoint == server) server = nullptr;
  if (&endpoint != connection) return;
  if (!has_input) read_input();
  if (!has_hung_up) tell("the server hangs up");
  connection = nullptr;
  message = {};
}

}  // namespace beagle::network::client
