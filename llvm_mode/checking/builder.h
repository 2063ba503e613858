#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/error.h"
#include "llvm_mode/checking/events.h"
#include "llvm_mode/checking/locator.h"
#include "llvm_mode/checking/memory_safety.h"
#include "llvm_mode/checking/object_cache.h"
#include "llvm_mode/checking/relink.h"
#include "llvm_mode/checking/stamp.h"

namespace beagle::checking {

struct Workplace {
  /// Absolute. Each build is a folder in it.
  std::filesystem::path folder;
  /// The folder of Beagle's runtime.
  std::filesystem::path support;
  unsigned jobs = 1;
};

/// Makes one checking build. Other processes may be making the same one, and any may be killed.
class Builder {
 public:
  Builder(const Program& program, const Stamp& stamp, Recipe recipe, Workplace workplace, Events& events);

  /// Throws a UserError if the build cannot or should not be made.
  [[nodiscard]] Remarks build();

 private:
  void check_tools() const;
  void read_records();
  void add_unit(Part& part, const Record& record);
  void compile(ObjectCache& cache);
  void link(ObjectCache& cache, const std::filesystem::path& staging);
  void weigh(const std::string& doubt);
  void step_done();
  [[nodiscard]] std::vector<std::string> notes() const;

  const Program& program_;
  const Stamp& stamp_;
  Recipe recipe_;
  Workplace workplace_;
  Events& events_;
  Locator locator_;
  std::vector<Part> parts_;
  Remarks remarks_;
  std::size_t steps_done_ = 0;
  std::size_t steps_ = 0;
};

/// Why a build with this doubt is not made unless it is asked for by name.
[[nodiscard]] UserError untrustworthy(const std::string& doubt);

}  // namespace beagle::checking
