#include "engine/bugs/laboratory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/unique_fd.h"
#include "engine/bugs/bug.h"
#include "engine/bugs/replay_command.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostExaminers = 10;
/// Runs that measure how reliable a fault is, and then that say it does not show, if reliable and if not.
constexpr int kMeasuringRuns = 6;
constexpr int kRunsIfReliable = 3;
constexpr int kRunsIfFlaky = 50;

/// Puts this process in a folder and an environment for a while, since a program that it starts inherits
/// both.
class Surroundings {
 public:
  Surroundings(const fs::path& directory, char** variables)
      : directory_{check(::open(".", O_PATH | O_CLOEXEC), "open the current folder")},
        variables_{std::exchange(environ, variables)} {
    std::error_code ignored;  // If the folder has gone, the program may be found from here.
    fs::current_path(directory, ignored);
  }
  Surroundings(const Surroundings&) = delete;
  Surroundings& operator=(const Surroundings&) = delete;
  ~Surroundings() {
    environ = variables_;
    if (::fchdir(directory_.get()) != 0) std::abort();  // Going on would write results to the wrong place.
  }

 private:
  UniqueFd directory_;
  char** variables_;
};

/// Our variables by which a replay finds its tools.
std::vector<char*> tool_variables() {
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    for (const char* name :
         {"PATH=", "LD_LIBRARY_PATH=", "AFL_TMPDIR=", "LLVM_SYMBOLIZER_PATH=", "ASAN_SYMBOLIZER_PATH="}) {
      if (std::string_view{*entry}.starts_with(name)) kept.push_back(*entry);
    }
  }
  kept.push_back(nullptr);
  return kept;
}

/// Removes ever smaller blocks for as long as `shows` accepts what is left.
Variables fewest(Variables variables, const std::function<bool(const Variables&)>& shows) {
  for (std::size_t length = variables.size(); length > 1;) {
    length = (length + 1) / 2;
    for (std::size_t start = 0; start < variables.size() && length < variables.size();) {
      Variables rest = variables;
      const auto first = rest.begin() + static_cast<std::ptrdiff_t>(start);
      rest.erase(first, first + static_cast<std::ptrdiff_t>(std::min(length, rest.size() - start)));
      if (shows(rest)) {
        variables = std::move(rest);
      } else {
        start += length;
      }
    }
  }
  // The fault may need only that a variable is set, or the room that it takes. Its value then stays private.
  for (std::string& variable : variables) {
    if (steers_runtime(variable)) continue;
    const std::string real = variable;
    const std::size_t value = variable.find('=') + 1;
    variable.replace(value, std::string::npos, real.size() - value, 'x');
    if (real.size() - value < 8 || !shows(variables)) variable = real;
  }
  return variables;
}

}  // namespace

Laboratory::Laboratory(std::function<bool()> keep_going)
    : keep_going_{std::move(keep_going)}, directory_{fs::current_path()}, variables_{environ} {}

const Program& Laboratory::program(const Invocation& invocation) {
  const fs::path path = invocation.program();
  struct stat status {};
  const std::string stamp =
      ::stat(path.c_str(), &status) != 0
          ? "missing"
          : format("%lu %ld.%ld", status.st_ino, status.st_ctime, status.st_ctim.tv_nsec);
  auto file = files_.find(path);
  if (file == files_.end() || file->second.stamp != stamp)
    file = files_.insert_or_assign(path, KnownFile{stamp, Program{path}}).first;
  return file->second.program;
}

std::optional<Invocation> Laboratory::resolved(Invocation invocation) {
  if (invocation.through.empty()) return invocation;
  const CheckingBuild* const build = builds_.of(invocation).with(invocation.through);
  if (build == nullptr && !program(invocation).likeness().sanitizers.cover(invocation.through))
    return std::nullopt;
  if (build != nullptr) {
    invocation.target.command.front() = build->path;
    invocation.target.memory_limit.reset();
  }
  invocation.through = {};
  return invocation;
}

Examination Laboratory::examine(const Invocation& invocation, ByteView input,
                                std::chrono::milliseconds limit) {
  const std::string subject = "The " + join(invocation.through.names(), "+") + " checking build of " +
                              quote(invocation.target.command.front());
  const std::optional<Invocation> real = resolved(invocation);
  if (!real) {
    const std::string& obstacles = builds_.of(invocation).obstacles;
    return {.not_checked = subject + (obstacles.empty()
                                          ? " was not at hand. Run afl-triage on the folder, which makes it."
                                          : " cannot be made. " + obstacles)};
  }
  Examination seen;
  const std::string failure =
      with_examiner(*real, [&](Examiner& examiner) { seen = examiner.examine(input, limit); });
  if (!failure.empty()) return {.not_checked = failure};
  if (!seen.not_checked.empty())
    seen.not_checked += " Correct that, or give the right command after '--', and run afl-triage again.";
  // A sanitizer costs time and memory that the program itself does not need.
  if (!invocation.through.empty() && seen.fault && was_stopped(*seen.fault))
    return {.not_checked = subject + " ran out of time or memory. Run afl-triage with a larger -t."};
  return seen;
}

std::optional<std::vector<Hit>> Laboratory::fault_sites(const Invocation& invocation, ByteView input,
                                                        std::chrono::milliseconds limit) {
  std::optional<std::vector<Hit>> sites;
  if (const std::optional<Invocation> real = resolved(invocation))
    with_examiner(*real, [&](Examiner& examiner) { sites = examiner.fault_sites(input, limit); });
  return sites;
}

std::string Laboratory::with_examiner(const Invocation& invocation,
                                      const std::function<void(Examiner&)>& use) {
  Invocation run{.target = invocation.target,
                 .directory = invocation.directory,
                 .detect_leaks = invocation.detect_leaks,
                 .build = {.hash = program(invocation).likeness().hash}};
  Variables& environment = run.target.environment;
  if (invocation.inherited)
    environment.insert(environment.begin(), invocation.inherited->begin(), invocation.inherited->end());
  environment.insert(environment.begin(), "PATH=/usr/local/bin:/usr/bin:/bin");  // A clean shell's.
  if (std::getenv("LD_LIBRARY_PATH") != nullptr) environment.insert(environment.begin(), "LD_LIBRARY_PATH=");
  const std::string key = to_json(run).dump() + (run.target.random_addresses ? "+" : "-") +
                          run.target.input_folder.value_or("").native();

  variables_ = environ;
  std::vector<char*> tools = tool_variables();
  const Surroundings theirs{run.directory, tools.data()};
  const auto cached = std::ranges::find(examiners_, key, &decltype(examiners_)::value_type::first);
  if (cached != examiners_.end()) {
    examiners_.splice(examiners_.begin(), examiners_, cached);
  } else {
    const auto keep_going = [this] {
      const Surroundings ours{directory_, variables_};
      return keep_going_();
    };
    try {
      examiners_.emplace_front(
          key, std::make_unique<Examiner>(
                   run.target, ExaminerOptions{.detect_leaks = run.detect_leaks, .keep_going = keep_going}));
    } catch (const UserError& error) {
      return one_line(error.diagnosis());
    }
    if (examiners_.size() > kMostExaminers) examiners_.pop_back();
  }
  use(*examiners_.front().second);
  return {};
}

Invocation Laboratory::isolate(Invocation invocation, ByteView input, const Fault& fault,
                               std::chrono::milliseconds limit) {
  const Variables all = invocation.inherited.value_or(Variables{});
  int tries = 1;
  const auto shows = [&](const Variables& variables) {
    invocation.inherited = variables;
    for (int i = 0; i < tries && keep_going_(); ++i) {
      Examination seen = examine(invocation, input, limit);
      if (seen.prefer([&](const Fault& each) { return same_bug(each, fault) && each.kind == fault.kind; }))
        return true;
      if (!seen.clean()) break;
    }
    return false;
  };
  const auto find_needed = [&]() -> std::optional<Variables> {
    if (fault.kind == kUnreproduced) return std::nullopt;
    if (all.empty() || shows({})) return Variables{};
    const auto inherited = [&](const std::string& variable) { return std::ranges::count(all, variable) > 0; };
    const bool as_last = !last_needed_.empty() && std::ranges::all_of(last_needed_, inherited);
    int shown = 0;
    const int runs = fault.effect == Effect::kResource ? 1 : kMeasuringRuns;
    for (int i = 0; i < runs; ++i) shown += shows(all);
    if (shown == 0 && fault.kind == kHang) {
      limit *= kCrashPatience;  // It may be slow before it gets to its endless loop.
      shown = shows(all);
    }
    tries = shown == runs ? kRunsIfReliable : kRunsIfFlaky;
    if (fault.effect == Effect::kResource) tries = 1;
    if (shows({})) return Variables{};
    if (shown == 0) return std::nullopt;
    const Variables needed = fewest(as_last && shows(last_needed_) ? last_needed_ : all, shows);
    // A fault that is only flaky would otherwise publish a variable by chance.
    tries *= 3;
    if (!std::ranges::all_of(needed, steers_runtime) && shows({})) return Variables{};
    return keep_going_() ? std::optional{last_needed_ = needed} : std::nullopt;
  };
  std::optional<Variables> needed = find_needed();
  if (!needed) std::ranges::copy_if(all, std::back_inserter(needed.emplace()), steers_runtime);
  Variables& environment = invocation.target.environment;
  environment.insert(environment.begin(), needed->begin(), needed->end());
  invocation.inherited = Variables{};
  return invocation;
}

std::string Laboratory::command(const Invocation& invocation, const fs::path& input,
                                const OptionWords& options, const Fault& fault) {
  std::error_code error;
  const fs::path directory =
      fs::is_directory(invocation.directory, error) ? invocation.directory : fs::current_path();
  const fs::path whole = fs::absolute(input).lexically_normal();
  const fs::path nearby = whole.lexically_relative(directory);
  const bool below = !nearby.empty() && *nearby.begin() != ".." && !nearby.native().starts_with('-');
  TargetOptions target = resolved(invocation).value_or(invocation).target;
  target.command.insert(target.command.begin() + 1, options.begin(), options.end());
  std::vector<char*> tools = tool_variables();
  const Surroundings theirs{directory, tools.data()};
  std::string line = "cd " + pasteable(directory.native()) + " && ";
  fs::path file = below ? nearby : whole;
  if (invocation.needs.input_in_memory && !target.input_file) {
    const fs::path copy = memory_backed_folder() / ("beagle-" + whole.parent_path().filename().native());
    line += "cp " + pasteable(file.native()) + " " + pasteable(copy.native()) + " && ";
    file = copy;
  }
  return line + replay_command(target, file, fault, invocation.needs.fixed_addresses);
}

}  // namespace beagle
