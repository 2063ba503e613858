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
#include "base/mapped_file.h"

namespace beagle {

using SymbolNames = std::set<std::string, std::less<>>;

/// A 64-bit ELF file. Any other file, or one that is missing or damaged, seems empty.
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
  /// One that is in memory, such as a member of an archive. `bytes` must outlive it.
  [[nodiscard]] static ElfFile in(std::string_view bytes);

  /// This alone reads files of any width and byte order.
  [[nodiscard]] std::optional<Platform> platform() const;
  /// ET_REL, ET_DYN and so on, or ET_NONE.
  [[nodiscard]] int type() const { return header_.e_type; }
  [[nodiscard]] bool has_code() const;
  [[nodiscard]] bool has_section(std::string_view name) const;
  /// The contents of the sections with this name, joined.
  [[nodiscard]] std::string section(std::string_view name) const;
  /// The texts of the dynamic section's entries of one kind, such as DT_NEEDED.
  [[nodiscard]] std::vector<std::string> dynamic_texts(int tag) const;

  /// The global symbols that it defines. A weak one could come from another file as well.
  [[nodiscard]] SymbolNames definitions(bool with_weak) const;
  /// The symbols that it cannot do without.
  [[nodiscard]] SymbolNames imports() const;
  /// Every name in the symbol table. Empty for a stripped file.
  [[nodiscard]] SymbolNames all_symbols() const;
  /// The functions that it defines, by ascending address. A stripped file names only those that it exports.
  [[nodiscard]] std::vector<Symbol> functions() const;
  /// Of the functions that `wanted` accepts, those that it imports, or defines and calls directly in x86-64
  /// code.
  [[nodiscard]] std::set<std::string> called_functions(
      const std::function<bool(std::string_view)>& wanted) const;

  /// A copy of an object whose constructors and destructors do not run.
  [[nodiscard]] std::string without_constructors() const;
  /// Adds a section that is never loaded to the file at `path`, which has these bytes.
  void add_section(const std::filesystem::path& path, std::string_view name, std::string_view contents) const;

 private:
  using SymbolVisitor = std::function<void(const Elf64_Sym&, std::string_view name)>;

  ElfFile() = default;
  void read_headers(std::string_view bytes);
  [[nodiscard]] std::string_view contents(std::size_t index) const;
  [[nodiscard]] std::string_view name_of(const Elf64_Shdr& section) const;
  /// In the tables of these types.
  void each_symbol(std::initializer_list<unsigned> tables, const SymbolVisitor& visit) const;
  [[nodiscard]] SymbolNames symbols(unsigned table,
                                    const std::function<bool(int binding, bool defined)>& wanted) const;

  std::optional<MappedFile> file_;
  std::string_view bytes_;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Shdr> sections_;
  std::size_t names_index_ = 0;
};

/// A C++ symbol as the source spells it. Any other is given back as it is.
[[nodiscard]] std::string demangled(const std::string& symbol);

}  // namespace beagle
