#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "llvm_mode/checking/archive.h"
#include "llvm_mode/checking/flags.h"
#include "llvm_mode/checking/program.h"

namespace beagle::checking {

/// An object that a link was given, by itself or in an archive.
struct Piece {
  Member member;
  /// The linker takes it whether it is needed or not.
  bool forced = false;
  /// None if afl-cc did not compile it, or if it is still bitcode.
  std::vector<Record> units{};

  [[nodiscard]] bool is_bitcode() const { return member.bytes.starts_with("BC\xc0\xde"); }
};

/// A word of a recorded link, with what it names today.
struct LinkStep {
  LinkWord word;
  /// Whether the word itself goes into a checking build's link. Its pieces are decided one by one.
  bool kept = true;
  std::vector<Piece> pieces{};
};

struct LinkInputs {
  /// `link` is the binary's record, placed. Files named as those in `support` are Beagle's own, and are left
  /// out.
  LinkInputs(const Binary& binary, const Record& link, const std::filesystem::path& support);

  std::vector<LinkStep> steps;
  /// These two are quoted names.
  std::vector<std::string> missing;
  /// The binary's code that afl-cc did not compile.
  std::vector<std::string> foreign;
};

}  // namespace beagle::checking
