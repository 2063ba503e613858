#include "engine/execution/afl/afl_handshake.h"

#include <array>
#include <cstring>

#include "base/error.h"
#include "base/wire/afl.h"
#include "base/wire/limits.h"

namespace beagle {
namespace {

namespace afl = wire::afl;

class Handshake {
 public:
  Handshake(ServerLink& server, const std::string& name) : server_{server}, name_{name} {}

  AflTraits finish(std::uint32_t hello) {
    constexpr std::uint32_t kLaterError = 0xeffe0000;
    constexpr std::uint32_t kEarlierError = 0xf800008f;
    constexpr std::uint32_t kLaterHello = 0x41464c00;
    if (afl::has_all(hello, kLaterError)) fail_with_code(hello & 0xffff);
    if (afl::has_all(hello, kEarlierError)) fail_with_code(hello >> 8 & 0xffff);
    if ((hello & ~0xffU) == kLaterHello) {
      if (hello != kLaterHello + 1)
        fail("It speaks version " + std::to_string(hello & 0xff) + " of the protocol, and only 1 is known.");
      agree_later_options(hello);
    } else if (afl::has_all(hello, afl::kHasOptions)) {
      agree_earlier_options(hello);
    }
    if (traits_.map_size > wire::kMaxEdges || traits_.map_size == 0U) fail_with_code(kMapTooLarge);
    return traits_;
  }

 private:
  static constexpr std::uint32_t kMapTooLarge = 1;

  [[noreturn]] void fail(const std::string& cause) const {
    throw UserError{{.problem = "Cannot agree with the AFL fork server in " + name_ + ".",
                     .cause = cause,
                     .remedy = "Rebuild it with Beagle's afl-cc, which also makes it much faster to fuzz."}};
  }

  [[noreturn]] void fail_with_code(std::uint32_t code) const {
    fail(code == kMapTooLarge
             ? "Its coverage map is empty, or has more than 16,777,216 edges."
             : "It could not set up its shared memory (error " + std::to_string(code) + ").");
  }

  void read(std::span<std::uint8_t> bytes) {
    if (!server_.receive_bytes(bytes)) fail("It broke off in the middle of the handshake.");
  }

  std::uint32_t read_word() {
    std::array<std::uint8_t, 4> bytes{};
    read(bytes);
    std::uint32_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    return word;
  }

  /// A size, then records of a length byte and a token.
  void read_tokens() {
    const std::uint32_t size = read_word();
    if (size > 0xffffff) fail("The dictionary that it offers has an impossible size.");
    Bytes records(size);
    read(records);
    for (ByteView rest = records; !rest.empty() && rest[0] < rest.size(); rest = rest.subspan(1U + rest[0])) {
      if (rest[0] > 0) traits_.tokens.emplace_back(rest.begin() + 1, rest.begin() + 1 + rest[0]);
    }
  }

  void agree_earlier_options(std::uint32_t options) {
    constexpr std::uint32_t kSetByMistake = 0x0f000000;  // Some releases set all four for no option at all.
    if (afl::has_all(options, kSetByMistake)) options &= ~kSetByMistake;
    if ((options & afl::kOptionMapSize) != 0) traits_.map_size = afl::decode_map_size(options);
    const std::uint32_t accepted = options & (afl::kOptionSharedInput | afl::kOptionTokens);
    if (accepted == 0) return;  // Any answer would be taken for the first run's command.
    server_.send(afl::kHasOptions | accepted);
    traits_.shared_input = (accepted & afl::kOptionSharedInput) != 0;
    if ((accepted & afl::kOptionTokens) != 0) read_tokens();
  }

  void agree_later_options(std::uint32_t hello) {
    constexpr std::uint32_t kMapSize = 0x1;
    constexpr std::uint32_t kSharedInput = 0x2;
    constexpr std::uint32_t kTokens = 0x800;
    server_.send(~hello);
    const std::uint32_t options = read_word();
    if ((options & kMapSize) != 0) traits_.map_size = read_word();
    traits_.shared_input = (options & kSharedInput) != 0;
    if ((options & kTokens) != 0) read_tokens();
    if (read_word() != hello) fail("It uses options that are not known.");
  }

  ServerLink& server_;
  const std::string& name_;
  AflTraits traits_;
};

}  // namespace

AflTraits shake_hands(ServerLink& server, std::uint32_t hello, const std::string& quoted_name) {
  return Handshake{server, quoted_name}.finish(hello);
}

}  // namespace beagle
