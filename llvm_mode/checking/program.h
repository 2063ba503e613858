#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/elf_file.h"
#include "base/mapped_file.h"
#include "llvm_mode/checking/record.h"

namespace beagle::checking {

/// A program or a shared library.
struct Binary {
  explicit Binary(const std::filesystem::path& where);

  /// The name of its file, by which the loader asks for a library.
  std::string name;
  std::filesystem::path path;
  MappedFile file;
  ElfFile image;
  std::vector<Record> units;
  /// One, or none if afl-cc did not link it.
  std::vector<Record> links;
  /// The libraries that it needs, as far as they were found.
  std::vector<std::filesystem::path> needed;

  /// For a library that afl-cc compiled and something else linked, it is a guess from what the file needs.
  [[nodiscard]] Record link() const;
  /// Whether the file holds `text` with its closing NUL.
  [[nodiscard]] bool holds(std::string_view text) const;
};

/// Whether clang links this library by itself where it is needed.
[[nodiscard]] bool comes_with_compiler(const std::filesystem::path& library);

/// A program with the libraries that the loader would give it.
struct Program {
  explicit Program(const std::filesystem::path& path);

  /// What afl-cc can build again: each library before its users, and the program last.
  std::vector<Binary> own;
  /// The other libraries that those need.
  std::vector<Binary> others;

  [[nodiscard]] const Binary& main() const { return own.back(); }
};

}  // namespace beagle::checking
