#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace beagle {

enum class Sanitizer : std::uint8_t { kAddress, kUndefined, kMemory, kLeak, kThread };
inline constexpr Sanitizer kAllSanitizers[] = {Sanitizer::kAddress, Sanitizer::kUndefined, Sanitizer::kMemory,
                                               Sanitizer::kLeak, Sanitizer::kThread};

/// As after -fsanitize=.
[[nodiscard]] std::string_view name_of(Sanitizer sanitizer);

/// The sanitizers of one build. kLeak is LeakSanitizer by itself, not the one within AddressSanitizer.
class Sanitizers {
 public:
  constexpr Sanitizers() = default;
  constexpr Sanitizers(std::initializer_list<Sanitizer> members) {
    for (const Sanitizer member : members) add(member);
  }

  /// From names with ',' or '+' between them. Nothing if one is unknown.
  [[nodiscard]] static std::optional<Sanitizers> parse(std::string_view list);
  [[nodiscard]] std::vector<std::string> names() const;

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

  /// Whether such a build sees all that one with `others` does.
  [[nodiscard]] constexpr bool cover(Sanitizers others) const {
    return (others.bits_ & ~(bits_ | (can_detect_leaks() ? bit(Sanitizer::kLeak) : 0U))) == 0;
  }

  constexpr void add(Sanitizers others) { bits_ |= others.bits_; }
  bool operator==(const Sanitizers&) const = default;

 private:
  static constexpr unsigned bit(Sanitizer member) { return 1U << static_cast<unsigned>(member); }

  unsigned bits_ = 0;
};

}  // namespace beagle
