#include "tools/cli/target_options.h"

#include <algorithm>

#include "base/wire/network.h"
#include "tools/cli/layout.h"

namespace beagle {
namespace {

using Value = const OptionValue&;

void add_assignments(TargetOptions& target, Value value) {
  const auto words = split_shell_line(value.text());
  const auto assigns = [](const std::string& word) {
    return word.find('=') != std::string::npos && word[0] != '=';
  };
  if (!words || !std::all_of(words->begin(), words->end(), assigns)) {
    throw value.invalid("NAME=VALUE pairs", "Separate them with spaces, and quote a value that holds one.");
  }
  target.environment.insert(target.environment.end(), words->begin(), words->end());
}

/// AFL++ takes 255 as -1, too.
int exit_code(Value value) {
  if (!value.text().starts_with('-')) return static_cast<int>(value.integer(0, 255));
  return 256 - static_cast<int>(OptionValue{"AFL_CRASH_EXITCODE", value.text().substr(1)}.integer(1, 128));
}

}  // namespace

Option unavailable(std::string_view name, std::string_view purpose, std::string_view remedy) {
  const auto refuse = [=](Value) {
    throw UserError{{.problem = std::string{name} + " is not available in Beagle.",
                     .cause = "In AFL it " + std::string{purpose} + ".",
                     .remedy = std::string{remedy}}};
  };
  return {.name = name, .help = "", .apply = refuse, .hidden = true};
}

Option qemu_option(TargetOptions& target) {
  return {"-Q", "", "run the target under qemu-user, so that it needs no instrumentation",
          [&](Value) { target.emulated = true; }};
}

Option libraries_variable(TargetOptions& target) {
  return {"AFL_INST_LIBS", "", "with -Q, take coverage from the target's libraries too",
          [&](Value) { target.cover_libraries = true; }};
}

std::vector<Option> target_options(TargetOptions& target) {
  const auto choose_mode = [&](Value v) {
    constexpr std::optional<ExecMode> kModes[] = {{}, ExecMode::kRewind, ExecMode::kFork, ExecMode::kSpawn};
    target.mode = kModes[v.choice({"auto", "rewind", "fork", "spawn"})];
  };
  std::vector<Option> options{
      {"-f", "FILE", "write each input to this path, for a target that opens a fixed name",
       [&](Value v) { target.input_file = v.text(); }},
      {"-m", "SIZE", "limit the target's address space, in MB or with k, M, G or T (default: none)",
       [&](Value v) { target.memory_limit = v.memory_size(); }},
      {"--rss-limit", "SIZE", "limit the memory that the target really uses (default: 2G); or 'none'",
       [&](Value v) { target.resident_limit = v.memory_size().value_or(0); }},
      {"--exec", "MODE",
       "how the target is reset between inputs\n- auto: the fastest that suits it (default)\n"
       "- rewind: one process, put back to its start\n- fork: a copy of a started process\n- spawn: a new "
       "process",
       choose_mode},
      qemu_option(target),
      {"--sandbox", "",
       "let the target write only in a scratch folder, with no network and no signals to others",
       [&](Value) { target.sandbox = true; }},
      {"--fuzz-options", "", "each input may have options of its own for the target; implies --sandbox",
       [&](Value) { target.sandbox = target.fuzz_options = true; }},
      {"--network", "",
       "the target is a server, and the input is messages to its emulated socket; implies --sandbox",
       [&](Value) {
         target.sandbox = true;
         target.network = target.network.value_or(wire::kFirstPort);
       }},
      {"--port", "SOCKET", "which one, as 80, udp:53 or unix:PATH (default: the first); implies --network",
       [&](Value v) {
         if (v.text().empty())
           throw v.invalid("a port or a path", "For example 80, udp:53 or unix:/run/server.");
         target.sandbox = true;
         target.network = v.text();
       }},
  };
  for (const char* name : {"-O", "-U", "-W", "-X", "-Y"}) {
    options.push_back(unavailable(name, "runs a program under an emulator, without its source",
                                  "Use -Q, or build the program from source with afl-cc."));
  }
  return options;
}

std::vector<Option> mutator_variables(EvaluatorOptions& options) {
  return {
      {kMutatorsVariable, "LIBRARY", "custom mutators; separate several with ';'",
       [&](Value v) { options.libraries.mutators = v.text(); }},
      {kPostLibraryVariable, "LIBRARY", "its afl_postprocess rewrites each input before the run",
       [&](Value v) { options.libraries.post_processor = v.text(); }},
  };
}

std::vector<Option> target_variables(TargetOptions& target) {
  return {
      {"AFL_PRELOAD", "LIBRARY", "LD_PRELOAD for the target alone",
       [&](Value v) { target.environment.push_back("LD_PRELOAD=" + v.text()); }},
      {"AFL_TARGET_ENV", "PAIRS", "NAME=VALUE pairs for the target alone",
       [&](Value v) { add_assignments(target, v); }},
      // The executor reads this one itself.
      {"AFL_TMPDIR", "FOLDER", "where the input file is kept (default: /dev/shm)", [](Value) {}},
      {"AFL_DEBUG_CHILD", "", "show the target's output", [&](Value) { target.show_output = true; }},
      {"AFL_CRASH_EXITCODE", "N", "an exit code that counts as a crash",
       [&](Value v) { target.crash_exit_code = exit_code(v); }},
      {"AFL_FORKSRV_INIT_TMOUT", "MS", "how long the target may take to start (default: 30000)",
       [&](Value v) { target.start_limit = v.timeout(); }},
      {"AFL_NO_FORKSRV", "", "the same as --exec spawn", [&](Value) { target.mode = ExecMode::kSpawn; }},
      {"AFL_SKIP_BIN_CHECK", "", "the command may be a wrapper around the instrumented program",
       [&](Value) { target.skip_binary_check = true; }},
      {"AFL_PERSISTENT", "", "the program uses __AFL_LOOP, though its file does not show it",
       [&](Value) { target.force_persistent = true; }},
      {"AFL_DEFER_FORKSRV", "", "the same for __AFL_INIT", [&](Value) { target.force_deferred = true; }},
      libraries_variable(target),
      {"QEMU_LD_PREFIX", "FOLDER", "with -Q, the root of the target's loader and libraries",
       [&](Value v) { target.environment.push_back("QEMU_LD_PREFIX=" + v.text()); }},
      {"AFL_MAP_SIZE", "BYTES", "the map of a program built by AFL that does not announce its own",
       [&](Value v) { target.map_size = static_cast<std::uint32_t>(v.integer(1, wire::kMaxEdges)); }},
  };
}

}  // namespace beagle
