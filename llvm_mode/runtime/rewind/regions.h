#pragma once

#include <cstdint>

namespace beagle::runtime {

/// One line of /proc/self/maps.
struct Region {
  std::uintptr_t start;
  std::uintptr_t end;
  int protection;
  bool shared;
  bool anonymous;
  bool heap;

  /// Its contents are part of the snapshot.
  [[nodiscard]] bool tracked() const;
  /// Address space that an allocator has set aside for later.
  [[nodiscard]] bool reserved() const;
};

/// The address space as it was at the snapshot.
class Regions {
 public:
  /// The region that starts at `own_memory` is the runtime's, and is listed as shared.
  [[nodiscard]] bool read(std::uintptr_t own_memory);

  [[nodiscard]] const Region* begin() const { return regions_; }
  [[nodiscard]] const Region* end() const { return regions_ + count_; }

  /// The lowest region that overlaps the range, or null.
  [[nodiscard]] const Region* overlapping(std::uintptr_t start, std::uintptr_t end) const;
  [[nodiscard]] const Region* containing(std::uintptr_t address) const {
    return overlapping(address, address + 1);
  }

 private:
  static constexpr std::uint32_t kCapacity = 8192;
  static constexpr std::uint32_t kTextCapacity = 2U << 20;

  const char* parse_line(const char* text, std::uintptr_t own_memory);

  std::uint32_t count_;
  Region regions_[kCapacity];
  char text_[kTextCapacity];
};

[[nodiscard]] bool is_address_space_limited();

}  // namespace beagle::runtime
