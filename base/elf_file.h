#pragma once

#include <elf.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/unique_fd.h"

namespace beagle {

/// Reads parts of a 64-bit ELF file. Any other file, or one that is missing or damaged, seems empty.
class ElfFile {
 public:
  struct Symbol {
    std::uint64_t address;
    std::uint64_t size;
    /// Mangled.
    std::string name;
    bool weak;
  };

  /// What a file needs to run.
  struct Platform {
    std::uint16_t machine;
    std::uint32_t flags;
    bool wide, big_endian;
    /// Empty for a static program.
    std::string loader{};
  };

  explicit ElfFile(const std::filesystem::path& path);

  /// This alone reads files of any width and byte order.
  [[nodiscard]] std::optional<Platform> platform() const;
  [[nodiscard]] bool has_section(std::string_view name) const;
  /// The contents of the sections with this name, joined.
  [[nodiscard]] Bytes section(std::string_view name) const;
  /// The functions that it defines, by ascending address. A stripped file names only those that it exports.
  [[nodiscard]] std::vector<Symbol> functions() const;
  /// Of the functions that `wanted` accepts, those that it imports, or defines and calls directly in x86-64
  /// code.
  [[nodiscard]] std::set<std::string> called_functions(
      const std::function<bool(std::string_view)>& wanted) const;

 private:
  void each_symbol(const std::function<void(const Elf64_Sym&, std::string_view name)>& visit) const;
  [[nodiscard]] Bytes read(std::uint64_t offset, std::uint64_t size) const;
  [[nodiscard]] Bytes contents(std::size_t index) const;

  UniqueFd file_;
  std::uint64_t size_ = 0;
  std::vector<Elf64_Shdr> sections_;
  Bytes names_;
};

/// A C++ symbol as the source spells it. Any other is given back as it is.
[[nodiscard]] std::string demangled(const std::string& symbol);

}  // namespace beagle
