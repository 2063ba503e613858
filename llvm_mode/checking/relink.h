#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "llvm_mode/checking/link_inputs.h"
#include "llvm_mode/checking/program.h"
#include "llvm_mode/checking/recipe.h"

namespace beagle::checking {

/// A unit of a checking build.
struct Unit {
  /// Placed.
  Record record;
  /// Empty if it goes in unchecked, and then `problem` says why.
  std::filesystem::path object{};
  std::string problem{};
};

/// A binary on its way into a checking build.
struct Part {
  const Binary& binary;
  /// Placed.
  Record link;
  LinkInputs inputs;
  std::vector<Unit> units;
};

/// Links the parts of one checking build: the new objects, and from the recorded inputs whatever they leave
/// out.
class Relinker {
 public:
  /// The results go into `folder`. `scratch` is another, on which nothing depends afterwards.
  Relinker(const Program& program, const Recipe& recipe, std::filesystem::path support,
           std::filesystem::path folder, std::filesystem::path scratch);

  /// Libraries must come before their users. Updates `part` with what turns out to be unchecked. Gives the
  /// units that the linker took from archives although the main build had no need of them. Throws a
  /// UserError.
  [[nodiscard]] std::vector<Record> link(Part& part);

 private:
  void read_bitcode(Part& part);
  void add_recorded_words(Arguments& arguments, Part& part);
  void add_libraries(Arguments& arguments, const Binary& binary) const;
  /// Gives the path of a new file in the scratch folder.
  std::string set_down(std::string_view bytes);

  const Program& program_;
  const Recipe& recipe_;
  std::filesystem::path support_;
  std::filesystem::path folder_;
  std::filesystem::path scratch_;
  int scratch_files_ = 0;
};

/// The objects of llvm_mode/checks_runtime that go first into the program.
[[nodiscard]] std::vector<std::filesystem::path> hook_objects(const Recipe& recipe,
                                                              const std::filesystem::path& support);

/// The functions whose calls those take.
[[nodiscard]] SymbolNames hooked_functions(const Recipe& recipe, const std::filesystem::path& support);

}  // namespace beagle::checking
