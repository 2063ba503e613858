#pragma once

// The guest's address space, as the plugin sees it from inside QEMU.

#include <cstdint>

#include "qemu_mode/plugin/qemu_api.h"

namespace beagle::qemu {

struct Range {
  std::uint64_t start;
  std::uint64_t end;

  [[nodiscard]] bool contains(std::uint64_t address) const { return address - start < end - start; }
};

/// Must come first, with the first block that QEMU translates.
void locate_guest(const Block* block);

[[nodiscard]] Range program_code();

/// Where a guest's address lies in QEMU's own memory.
[[nodiscard]] std::uint8_t* in_host(std::uint64_t address);

struct CodeBytes {
  const std::uint8_t* bytes;
  std::size_t size;
  /// The guest's address after them.
  std::uint64_t end;
};

[[nodiscard]] CodeBytes last_instruction(const Block* block);

[[nodiscard]] std::uint64_t mapping_start(std::uint64_t address);

/// Where some code comes from.
struct Origin {
  /// Null for code that is in no file.
  const char* path;
  /// The same for all code of one file, and below wire::kMaxGuestFiles.
  std::uint32_t file;
  /// As in the file's symbol table.
  std::uint64_t address;
};

/// Slow for the first address in each mapping.
[[nodiscard]] Origin origin_of(std::uint64_t address);

}  // namespace beagle::qemu
