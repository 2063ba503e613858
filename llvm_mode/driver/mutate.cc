// LLVMFuzzerMutate(), which a harness's custom mutator calls for plain byte-level changes.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "llvm_mode/runtime/sanitizers.h"

namespace {

/// RomuDuoJr from a fixed state, so that a campaign can be repeated. base/rng.h is not for use in targets.
class Random {
 public:
  /// Needs a `limit` above 0.
  std::size_t below(std::size_t limit) {
    const std::uint64_t result = x_;
    x_ = 15241094284759029579U * y_;
    y_ -= result;
    y_ = y_ << 27 | y_ >> 37;
    return static_cast<std::size_t>(static_cast<__uint128_t>(result) * limit >> 64);
  }

  void mix(std::uint64_t value) { x_ ^= value; }

 private:
  std::uint64_t x_ = 0x9e3779b97f4a7c15;
  std::uint64_t y_ = 0xbf58476d1ce4e5b9;
};

Random random;

std::size_t block_length(std::size_t limit) {
  constexpr std::size_t kLongest = 16;
  return 1 + random.below(limit < kLongest ? limit : kLongest);
}

std::size_t insert_bytes(std::uint8_t* data, std::size_t size, std::size_t max_size) {
  const std::size_t length = block_length(max_size - size);
  const std::size_t at = random.below(size + 1);
  std::memmove(data + at + length, data + at, size - at);
  for (std::size_t index = 0; index < length; ++index) {
    data[at + index] = static_cast<std::uint8_t>(random.below(256));
  }
  return size + length;
}

std::size_t erase_bytes(std::uint8_t* data, std::size_t size) {
  const std::size_t length = block_length(size - 1);
  const std::size_t at = random.below(size - length + 1);
  std::memmove(data + at, data + at + length, size - at - length);
  return size - length;
}

void change_bytes(std::uint8_t* data, std::size_t size) {
  const std::size_t at = random.below(size);
  switch (random.below(4)) {
    case 0:
      data[at] ^= static_cast<std::uint8_t>(1U << random.below(8));
      break;
    case 1:
      data[at] = static_cast<std::uint8_t>(data[at] + random.below(33) - 16);
      break;
    case 2:
      data[at] = static_cast<std::uint8_t>(random.below(256));
      break;
    default:
      const std::size_t length = block_length(size - at);
      std::memmove(data + at, data + random.below(size - length + 1), length);
  }
}

}  // namespace

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size) {
  if (max_size == 0) return 0;
  if (size > max_size) size = max_size;
  // Every looper starts from the same state; the inputs that it has seen set it on a course of its own.
  for (std::size_t at = 0; at < size && at < 8; ++at) random.mix(std::uint64_t{data[at]} << (8 * at));
  const std::size_t choice = random.below(6);
  if (size == 0 || (choice == 0 && size < max_size)) {
    size = insert_bytes(data, size, max_size);
  } else if (choice == 1 && size > 1) {
    size = erase_bytes(data, size);
  } else {
    change_bytes(data, size);
  }
  beagle::runtime::mark_valid(data, size);
  return size;
}
