// FIPS 180-4, section 6.1.

#include "base/sha1.h"

#include <array>
#include <bit>

#include "base/text.h"

namespace beagle {
namespace {

constexpr std::size_t kSha1Block = 64;
using Sha1State = std::array<std::uint32_t, 5>;

void absorb(Sha1State& state, const std::uint8_t* block) {
  std::array<std::uint32_t, 80> w{};
  for (std::size_t at = 0; at < kSha1Block; ++at) w[at / 4] = w[at / 4] << 8 | block[at];
  for (std::size_t t = 16; t < w.size(); ++t)
    w[t] = std::rotl(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1);
  Sha1State now = state;
  for (std::size_t t = 0; t < w.size(); ++t) {
    const auto [a, b, c, d, e] = now;
    const std::uint32_t mixed = t < 20   ? ((b & c) ^ (~b & d)) + 0x5a827999
                                : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1
                                : t < 60 ? ((b & c) ^ (b & d) ^ (c & d)) + 0x8f1bbcdc
                                         : (b ^ c ^ d) + 0xca62c1d6;
    now = {std::rotl(a, 5) + mixed + e + w[t], a, std::rotl(b, 30), c, d};
  }
  for (std::size_t i = 0; i < state.size(); ++i) state[i] += now[i];
}

}  // namespace

std::string sha1(ByteView bytes) {
  Bytes padded{bytes.begin(), bytes.end()};
  padded.push_back(0x80);
  while (padded.size() % kSha1Block != kSha1Block - 8) padded.push_back(0);
  for (int shift = 56; shift >= 0; shift -= 8)
    padded.push_back(static_cast<std::uint8_t>(std::uint64_t{bytes.size()} * 8 >> shift));
  Sha1State state{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
  for (std::size_t at = 0; at < padded.size(); at += kSha1Block) absorb(state, &padded[at]);
  return format("%08x%08x%08x%08x%08x", state[0], state[1], state[2], state[3], state[4]);
}

}  // namespace beagle
