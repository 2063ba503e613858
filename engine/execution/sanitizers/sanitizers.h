#pragma once

#include <cstdint>
#include <initializer_list>

namespace beagle {

enum class Sanitizer : std::uint8_t { kAddress, kUndefined, kMemory, kLeak, kThread };

/// The sanitizers of one build. kLeak is LeakSanitizer by itself, not the one within AddressSanitizer.
class Sanitizers {
 public:
  constexpr Sanitizers() = default;
  constexpr Sanitizers(std::initializer_list<Sanitizer> members) {
    for (const Sanitizer member : members) add(member);
  }

  constexpr void add(Sanitizer member) { bits_ |= bit(member); }
  [[nodiscard]] constexpr bool has(Sanitizer member) const { return (bits_ & bit(member)) != 0; }
  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }

  [[nodiscard]] constexpr bool can_detect_leaks() const {
    return has(Sanitizer::kAddress) || has(Sanitizer::kLeak);
  }
  /// All but UndefinedBehaviorSanitizer take terabytes of address space.
  [[nodiscard]] constexpr bool reserve_address_space() const {
    return (bits_ & ~bit(Sanitizer::kUndefined)) != 0;
  }

  bool operator==(const Sanitizers&) const = default;

 private:
  static constexpr unsigned bit(Sanitizer member) { return 1U << static_cast<unsigned>(member); }

  unsigned bits_ = 0;
};

}  // namespace beagle
