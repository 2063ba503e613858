#pragma once

#include <filesystem>
#include <string>

namespace beagle {

/// What QEMU needs to know of a program for any processor.
struct GuestFile {
  /// As in qemu-ARCH.
  std::string architecture;
  /// The dynamic loader; empty for a static program.
  std::string loader;

  /// Throws a UserError unless `program` is an ELF file for a processor that qemu-user emulates.
  [[nodiscard]] static GuestFile read(const std::filesystem::path& program);
};

}  // namespace beagle
