#include "llvm_mode/checking/builder.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "llvm_mode/checking/sentences.h"

namespace beagle::checking {
namespace {

namespace fs = std::filesystem;

/// A folder that is emptied at the start, since a killed process may have left it, and removed at the end.
class Staging {
 public:
  explicit Staging(fs::path path) : path_{std::move(path)} {
    fs::remove_all(path_);
    fs::create_directories(path_);
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// A library that cannot be built again goes in as it is.
void take_unchecked(Part& part, const Diagnosis& failure, const fs::path& folder) {
  const fs::path copy = folder / part.binary.name;
  fs::copy_file(part.binary.path, copy, fs::copy_options::overwrite_existing);
  fs::permissions(copy, fs::perms::owner_exec, fs::perm_options::add);
  const std::string reason = failure.problem.substr(0, failure.problem.size() - 1);
  for (Unit& unit : part.units) {
    unit.object.clear();
    unit.problem = quote(part.binary.name) + " is as it was (" + reason + ")";
  }
}

void prepare(const fs::path& folder, const fs::path& build) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error || ::access(folder.c_str(), W_OK) != 0) {
    throw UserError{{.problem = "Cannot write to " + quote(folder.string()) + ".",
                     .cause = (error ? error.message() : std::strerror(errno)) + '.',
                     .remedy = "Name another folder with --into."}};
  }
  if (fs::exists(build) && !Stamp::marks(build) && !(fs::is_directory(build) && fs::is_empty(build))) {
    throw UserError{{.problem = quote(build.string()) + " is in the way.",
                     .cause = "It is not a checking build.",
                     .remedy = "Move it, or name another folder with --into."}};
  }
}

}  // namespace

UserError untrustworthy(const std::string& doubt) {
  return UserError{{.problem = "MemorySanitizer would give false reports: " + doubt + ".",
                    .cause = "",
                    .remedy = "To have it anyway, name 'memory' in --sanitizers."}};
}

Builder::Builder(const Program& program, const Stamp& stamp, Recipe recipe, Workplace workplace,
                 Events& events)
    : program_{program},
      stamp_{stamp},
      recipe_{std::move(recipe)},
      workplace_{std::move(workplace)},
      events_{events},
      locator_{program.main().path} {}

void Builder::check_tools() const {
  const std::string ahead = "run 'afl-cc --checking-builds' where the program was built.";
  if (::access(clang_path(false).c_str(), X_OK) != 0) {
    throw UserError{{.problem = "Cannot run " + quote(clang_path(false).string()) + ".",
                     .cause = "",
                     .remedy = "Install clang, or " + ahead}};
  }
  for (const std::string& runtime : recipe_.runtimes()) {
    if (!sanitizer_runtime(runtime).empty()) continue;
    throw UserError{
        {.problem = "Clang's library for the sanitizer, libclang_rt." + runtime + ", is not installed.",
         .cause = "",
         .remedy = "Install the package libclang-rt-dev (compiler-rt outside Debian), or " + ahead}};
  }
}

void Builder::add_unit(Part& part, const Record& record) {
  Unit& unit = part.units.emplace_back(Unit{.record = locator_.place_unit(record)});
  unit.problem = locator_.change_in(unit.record);
  if (unit.problem.empty()) ++steps_;
}

void Builder::read_records() {
  for (const Binary& binary : program_.own) {
    const Record link = locator_.place_link(binary.link());
    parts_.push_back({binary, link, LinkInputs{binary, link, workplace_.support}, {}});
    for (const Record& record : binary.units) add_unit(parts_.back(), record);
  }
  if (steps_ == 0) {
    throw UserError{
        {.problem = "No source can be compiled again: " + parts_.back().units.front().problem + ".",
         .cause = "",
         .remedy = "Build the program again, or run 'afl-cc --checking-builds' where its sources are."}};
  }
  steps_ += parts_.size();
}

void Builder::step_done() { events_.building(recipe_.name(), ++steps_done_, steps_); }

void Builder::compile(ObjectCache& cache) {
  std::vector<Unit*> units;
  std::vector<Compilation> compilations;
  for (Part& part : parts_) {
    for (Unit& unit : part.units) {
      if (!unit.problem.empty() || !unit.object.empty()) continue;
      const Record& record = unit.record;
      const auto change = [this, &record] {
        locator_.forget_files();
        return locator_.change_in(record);
      };
      units.push_back(&unit);
      compilations.push_back(
          {.command = {record.cxx, record.folder, recipe_.compile_arguments(record, workplace_.support), {}},
           .inputs = record.id,
           .change = change});
    }
  }
  cache.compile(compilations, workplace_.jobs, [&] { step_done(); });
  for (std::size_t index = 0; index < units.size(); ++index) {
    Unit& unit = *units[index];
    unit.object = compilations[index].object;
    if (unit.object.empty())
      unit.problem = quote(unit.record.source) + " does not compile (" + compilations[index].error + ")";
  }
}

void Builder::link(ObjectCache& cache, const fs::path& staging) {
  fs::create_directory(staging / "new");
  Relinker relinker{program_, recipe_, workplace_.support, staging / "new", staging};
  for (Part& part : parts_) {
    try {
      // Less optimisation can keep a call that the main build lost, and with it a member of an archive.
      for (std::vector<Record> extra; !(extra = relinker.link(part)).empty();) {
        for (const Record& record : extra) add_unit(part, record);
        compile(cache);
      }
    } catch (const UserError& error) {
      if (&part == &parts_.back()) throw;
      take_unchecked(part, error.diagnosis(), staging / "new");
    }
    step_done();
  }
}

void Builder::weigh(const std::string& doubt) {
  if (!doubt.empty() && !recipe_.named) throw untrustworthy(doubt);
  remarks_.doubt = doubt;
}

std::vector<std::string> Builder::notes() const {
  std::vector<std::string> problems;
  std::vector<std::string> foreign;
  std::size_t units = 0;
  bool opens_libraries = false;
  for (const Part& part : parts_) {
    units += part.units.size();
    for (const Unit& unit : part.units) {
      if (unit.object.empty()) problems.push_back(unit.problem);
      opens_libraries |= ElfFile{unit.object}.imports().contains("dlopen");
    }
    foreign.insert(foreign.end(), part.inputs.foreign.begin(), part.inputs.foreign.end());
  }
  if (problems.size() == units) {
    throw UserError{{.problem = "No source can be compiled again: " + some_of(problems) + ".",
                     .cause = "",
                     .remedy = "Make a build with the sanitizer yourself, and give it to afl-fuzz with -w."}};
  }
  for (const Binary& library : program_.others) {
    if (!comes_with_compiler(library.path)) foreign.push_back(quote(library.name));
  }
  if (opens_libraries) foreign.emplace_back("what it opens with dlopen()");
  std::vector<std::string> notes;
  if (!problems.empty()) {
    notes.push_back(
        format("Not checked: %zu of %zu sources, since %s. Build the program again to have them checked.",
               problems.size(), units, some_of(problems).c_str()));
  }
  if (!foreign.empty())
    notes.push_back("Not checked, since afl-cc has no record of their sources: " + some_of(foreign) + ".");
  return notes;
}

Remarks Builder::build() {
  check_tools();
  read_records();
  std::optional<MemorySafety> safety;
  if (recipe_.has("memory"))
    weigh(safety.emplace(program_, recipe_, workplace_.support).doubt_before_compiling(parts_));
  const std::string name = recipe_.name();
  const fs::path build = workplace_.folder / name;
  prepare(workplace_.folder, build);

  events_.building(name, 0, steps_);
  ObjectCache cache{workplace_.folder / ".objects"};
  compile(cache);
  cache.trim();
  if (safety) weigh(safety->doubt_after_compiling(parts_));

  const FileLocks locks{workplace_.folder / ".locks"};
  locks.lock(name);
  if (const std::optional<Remarks> made_meanwhile = stamp_.read(build)) return *made_meanwhile;
  const Staging staging{workplace_.folder / ('.' + name + ".part")};
  link(cache, staging.path());
  if (safety) weigh(safety->doubt_after_compiling(parts_));
  remarks_.notes = notes();
  stamp_.write(staging.path() / "new", remarks_);
  if (fs::exists(build)) fs::rename(build, staging.path() / "old");
  fs::rename(staging.path() / "new", build);
  return remarks_;
}

}  // namespace beagle::checking
