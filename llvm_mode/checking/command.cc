#include "llvm_mode/checking/command.h"

#include <sched.h>

#include <charconv>
#include <csignal>

#include "base/text.h"
#include "base/wire/checking.h"
#include "base/wire/protocol.h"
#include "llvm_mode/checking/builder.h"
#include "llvm_mode/checking/sentences.h"

namespace beagle::checking {
namespace {

namespace fs = std::filesystem;

struct Request {
  fs::path program;
  std::string sanitizers = "auto";
  fs::path into;
  bool progress = false;
  unsigned jobs = 1;
};

UserError misuse(const std::string& problem) {
  return UserError{
      {.problem = problem,
       .cause = "The command is: afl-cc --checking-builds PROGRAM [--sanitizers LIST] [--into FOLDER] "
                "[--progress] [--jobs N]",
       .remedy = "'afl-cc --help' explains it."}};
}

unsigned jobs_in(const std::string& text) {
  unsigned jobs = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, jobs).ptr != end || jobs == 0)
    throw misuse("--jobs needs a number above 0, not " + quote(text) + ".");
  return jobs;
}

Request read_request(const Arguments& arguments) {
  Request request;
  if (cpu_set_t cores; ::sched_getaffinity(0, sizeof cores, &cores) == 0)
    request.jobs = static_cast<unsigned>(CPU_COUNT(&cores));
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const std::string& word = arguments[at];
    const std::string name = word.substr(0, word.find('='));
    const auto value = [&] {
      std::string text = name != word              ? word.substr(name.size() + 1)
                         : ++at < arguments.size() ? arguments[at]
                                                   : "";
      if (text.empty()) throw misuse(name + " needs a value.");
      return text;
    };
    if (word == "--progress") {
      request.progress = true;
    } else if (name == "--sanitizers") {
      request.sanitizers = value();
    } else if (name == "--into") {
      request.into = value();
    } else if (name == "--jobs") {
      request.jobs = jobs_in(value());
    } else if (word.starts_with('-') || !request.program.empty()) {
      throw misuse("Cannot use the argument " + quote(word) + ".");
    } else {
      request.program = word;
    }
  }
  if (request.program.empty()) throw misuse("No program is named.");
  return request;
}

/// Why nothing can be made of `main`. Empty if something can.
std::string obstacle(const Binary& main, const fs::path& into) {
  const std::string name = quote(main.name);
  if ((main.path.string() + into.string()).find('\n') != std::string::npos)
    return "The path of " + name + " or of its builds has a line break. Use one without.";
  if (main.file.is_missing())
    return "Cannot read the file " + quote(main.path.string()) + ". Check the path.";
  if (main.file.bytes().starts_with("#!"))
    return name + " is a script. Name the program that it starts; libtool keeps it in '.libs/'.";
  if (main.holds(BEAGLE_CHECKING_SIGNATURE))
    return name + " is a checking build itself. Name the main build.";
  if (main.units.empty() || main.links.empty()) {
    return name +
           " has no record of how it was built: it comes from afl-gcc, an older afl-cc or another compiler, "
           "or the record was stripped. Build it from clean with afl-cc, or give afl-fuzz a sanitizer build "
           "with -w.";
  }
  if (!main.holds(BEAGLE_RUNTIME_SIGNATURE)) return name + " is a library. Name a program that uses it.";
  return {};
}

class Maker {
 public:
  Maker(const Program& program, Workplace workplace, Events& events)
      : program_{program}, stamp_{program}, workplace_{std::move(workplace)}, events_{events} {}

  /// Gives whether the build is ready.
  bool make(const Recipe& wanted) {
    const Recipe recipe = wanted.lacking_in(program_);
    if (recipe.sanitizers.empty()) {
      events_.off(wanted.name(), "The program has this by itself, and needs no checking build for it.");
      return false;
    }
    try {
      find_or_build(recipe);
      return true;
    } catch (const UserError& error) {
      events_.off(recipe.name(), one_line(error.diagnosis()));
    } catch (const fs::filesystem_error& error) {
      events_.off(
          recipe.name(),
          one_line(system_failure("use " + quote(error.path1().string()), error.code().value()).diagnosis()));
    }
    return false;
  }

 private:
  void find_or_build(const Recipe& recipe) {
    const fs::path beside = program_.main().path.string() + wire::kCheckingFolderSuffix;
    for (const fs::path& folder : {beside, workplace_.folder}) {
      if (const auto remarks = stamp_.read(folder / recipe.name())) return announce(recipe, folder, *remarks);
    }
    announce(recipe, workplace_.folder, Builder{program_, stamp_, recipe, workplace_, events_}.build());
  }

  void announce(const Recipe& recipe, const fs::path& folder, const Remarks& remarks) {
    const std::string name = recipe.name();
    if (!remarks.doubt.empty()) {
      if (!recipe.named) throw untrustworthy(remarks.doubt);
      events_.note(name, "MemorySanitizer may give false reports: " + remarks.doubt + ".");
    }
    for (const std::string& note : remarks.notes) events_.note(name, note);
    events_.ready(name, folder / name / program_.main().name);
  }

  const Program& program_;
  Stamp stamp_;
  Workplace workplace_;
  Events& events_;
};

/// Without the "./" of a path as it is typed.
fs::path tidy_absolute(const fs::path& path) {
  const fs::path whole = fs::absolute(path);
  return whole.has_filename() ? fs::weakly_canonical(whole.parent_path()) / whole.filename()
                              : fs::weakly_canonical(whole);
}

}  // namespace

int make_checking_builds(const Arguments& arguments, const fs::path& support) {
  const Request request = read_request(arguments);
  const std::vector<Recipe> recipes = recipes_for(request.sanitizers);
  const std::unique_ptr<Events> events = request.progress ? events_for_fuzzer() : events_for_people();
  std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, the compilers' statuses are lost.

  const Program program{tidy_absolute(request.program)};
  const fs::path folder = request.into.empty()
                              ? fs::path{program.main().path.string() + wire::kCheckingFolderSuffix}
                              : tidy_absolute(request.into);
  if (const std::string sentence = obstacle(program.main(), folder); !sentence.empty()) {
    events->off(wire::kAllBuilds, sentence);
    return 1;
  }
  Maker maker{program, {folder, support, request.jobs}, *events};
  bool any_ready = false;
  for (const Recipe& recipe : recipes) any_ready |= maker.make(recipe);
  return any_ready ? 0 : 1;
}

}  // namespace beagle::checking
