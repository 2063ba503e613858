#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/coprocess.h"
#include "base/elf_file.h"
#include "engine/bugs/fault.h"

namespace beagle {

/// Whether `path` is part of the C or C++ library, the loader or a sanitizer.
[[nodiscard]] bool is_system_library(const std::string& path);

/// One of LLVM's programs in PATH, with or without a version after its name.
[[nodiscard]] std::optional<std::filesystem::path> find_llvm_tool(const std::string& name);

/// Turns addresses into functions and lines. One llvm-symbolizer serves for its whole life, started when
/// first needed. Without that, or without debug information, names come from the symbol table.
class Symbolizer {
 public:
  /// Completes frames that have only a module and an address. Each inlined call adds a frame.
  [[nodiscard]] std::vector<Frame> symbolise(std::span<const Frame> stack);

  /// The function in the symbol table that holds the frame's address, or null. It lasts as long as this
  /// object.
  [[nodiscard]] const ElfFile::Symbol* function_at(const Frame& raw);

  /// False once llvm-symbolizer has turned out to be missing or broken.
  [[nodiscard]] bool working() const { return !failed_; }

 private:
  struct Resolved {
    std::vector<Frame> frames;
    /// A sanitizer's stand-in for a function of the C library.
    bool interceptor = false;
  };

  const Resolved& resolve(const Frame& raw);
  [[nodiscard]] std::vector<Frame> ask(const Frame& raw);

  std::optional<Coprocess> process_;
  std::map<std::string, UniqueFd> opened_;
  bool failed_ = false;
  std::map<std::pair<std::string, std::uint64_t>, Resolved> resolved_;
  std::map<std::string, std::vector<ElfFile::Symbol>> symbols_;
};

}  // namespace beagle
