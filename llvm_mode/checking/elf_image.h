#pragma once

#include <elf.h>

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace beagle::checking {

using Names = std::set<std::string, std::less<>>;

/// A 64-bit ELF file in memory, which may be a member of an archive. Anything else seems empty.
class ElfImage {
 public:
  /// `bytes` must outlive it.
  explicit ElfImage(std::string_view bytes);

  /// ET_REL, ET_DYN and so on, or ET_NONE.
  [[nodiscard]] int type() const { return header_.e_type; }
  [[nodiscard]] bool has_code() const;
  /// The contents of the sections with this name, joined.
  [[nodiscard]] std::string section(std::string_view name) const;

  /// The global symbols that it defines. A weak one could come from another file as well.
  [[nodiscard]] Names definitions(bool with_weak) const;
  /// The symbols that it cannot do without.
  [[nodiscard]] Names imports() const;
  /// Every name in the symbol table. Empty for a stripped file.
  [[nodiscard]] Names all_symbols() const;
  /// The texts of the dynamic section's entries of one kind, such as DT_NEEDED.
  [[nodiscard]] std::vector<std::string> dynamic_texts(int tag) const;

  /// A copy of an object whose constructors and destructors do not run.
  [[nodiscard]] std::string without_constructors() const;

  /// Adds a section that is never loaded to the file at `path`, of which this is the image.
  void add_section(const std::filesystem::path& path, std::string_view name, std::string_view contents) const;

 private:
  [[nodiscard]] std::string_view contents(std::size_t index) const;
  template <typename Wanted>
  [[nodiscard]] Names symbols(unsigned table_type, Wanted wanted) const;

  std::string_view bytes_;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Shdr> sections_;
  std::size_t names_index_ = 0;
};

}  // namespace beagle::checking
