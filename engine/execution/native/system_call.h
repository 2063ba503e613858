#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace beagle {

/// A system call of a rewound program, and so one of x86-64.
struct SystemCall {
  int number = 0;
  /// The first few, if they are known.
  std::array<std::uint32_t, 3> arguments{};

  /// Such as "pipe2".
  [[nodiscard]] std::string name() const;
  /// The same, with the request for a call that has many: "ioctl (request 0x5413)".
  [[nodiscard]] std::string description() const;
};

}  // namespace beagle
