#include "qemu_mode/plugin/lessons.h"

#include <sys/mman.h>

#include "qemu_mode/requests.h"

namespace beagle::qemu::lessons {
namespace {

/// Addresses that are 64 MB apart share a bit, so it may hold some that were never added.
class AddressSet {
 public:
  [[nodiscard]] bool may_hold(std::uint64_t address) const {
    return (bits_[address / 8 % kSize] >> address % 8 & 1) != 0;
  }
  void add(std::uint64_t address) {
    bits_[address / 8 % kSize] |= static_cast<std::uint8_t>(1U << address % 8);
  }

  static constexpr std::size_t kSize = 8U << 20;

 private:
  std::uint8_t bits_[kSize];
};

/// Ends at its first zero, so a child that is killed while adding leaves it whole.
template <std::uint32_t kCapacity>
class AddressList {
 public:
  [[nodiscard]] std::uint64_t operator[](std::uint64_t index) const {
    return index < kCapacity ? __atomic_load_n(&addresses_[index], __ATOMIC_RELAXED) : 0;
  }

  /// Does nothing if `address` is there at `first` or later. Gives its index, or kCapacity if full.
  std::uint32_t add(std::uint64_t address, std::uint32_t first) {
    for (; first < kCapacity; ++first) {
      std::uint64_t holder = (*this)[first];
      if (holder == 0) {
        __atomic_compare_exchange_n(&addresses_[first], &holder, address, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
      }
      if (holder == 0 || holder == address) break;
    }
    return first;
  }

 private:
  std::uint64_t addresses_[kCapacity];
};

/// Few enough that their translations fit in QEMU's cache.
constexpr std::uint32_t kMaxBlocks = 1U << 17;
constexpr std::uint32_t kMaxLastingRanges = 1024;

struct Shared {
  AddressList<kMaxCallSites> call_sites;
  /// No later than the list's end.
  std::uint32_t last_block;
  AddressList<kMaxBlocks> blocks;
  AddressSet listed;
};

Shared* shared;
AddressSet* translated;
std::uint32_t next_block;
Range lasting[kMaxLastingRanges];
std::uint32_t lasting_count;

template <typename Layout>
Layout* map_zeroes(int flags) {
  void* const memory =
      ::mmap(nullptr, sizeof(Layout), PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? nullptr : static_cast<Layout*>(memory);
}

bool is_lasting(std::uint64_t address) {
  for (std::uint32_t index = 0; index < lasting_count; ++index) {
    if (lasting[index].contains(address)) return true;
  }
  return false;
}

}  // namespace

bool reserve() {
  shared = map_zeroes<Shared>(MAP_SHARED);
  translated = map_zeroes<AddressSet>(MAP_PRIVATE);
  return shared != nullptr && translated != nullptr;
}

void add_lasting_code(Range code) {
  if (lasting_count < kMaxLastingRanges) lasting[lasting_count++] = code;
}

void translated_in_child(std::uint64_t address) {
  if (!is_lasting(address) || shared->listed.may_hold(address)) return;
  shared->last_block = shared->blocks.add(address, shared->last_block);
  shared->listed.add(address);
}

void translated_in_server(std::uint64_t address) { translated->add(address); }

void translations_dropped() {
  // If this fails, the blocks only stay cold.
  ::madvise(translated, sizeof *translated, MADV_DONTNEED);
  next_block = 0;
}

std::uint64_t next_cold_block() {
  while (const std::uint64_t address = shared->blocks[next_block]) {
    ++next_block;
    if (is_lasting(address) && !translated->may_hold(address)) return address;
  }
  return 0;
}

bool add_call_site(std::uint64_t site) {
  return is_lasting(site - 1) && shared->call_sites.add(site, 0) < kMaxCallSites;
}

std::uint64_t call_site(std::uint64_t index) { return shared->call_sites[index]; }

}  // namespace beagle::qemu::lessons
