// A libFuzzer harness for each of Beagle's own parsers: `harness PARSER`. A UserError is the right answer to
// bad input; anything else is a fault. `harness PARSER --seeds FOLDER` writes starting inputs.

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "base/elf_file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/wire/libfuzzer.h"
#include "engine/bugs/bug.h"
#include "engine/bugs/evidence.h"
#include "engine/bugs/source_shape.h"
#include "engine/change/diff.h"
#include "engine/execution/afl/afl_handshake.h"
#include "engine/execution/heads.h"
#include "engine/execution/sanitizers/sanitizer_settings.h"
#include "engine/findings/finding_history.h"
#include "engine/mutation/dictionary.h"
#include "engine/mutation/option_list.h"
#include "engine/mutation/tokens.h"
#include "engine/storage/file_names.h"
#include "engine/storage/folder_reader.h"
#include "engine/storage/state_file.h"
#include "llvm_mode/checking/archive.h"
#include "llvm_mode/checking/flags.h"
#include "llvm_mode/checking/record.h"
#include "llvm_mode/wrapper/command_line.h"
#include "llvm_mode/wrapper/response_files.h"
#include "schedulers/registry.h"

namespace beagle {
namespace {

using namespace std::string_literals;

std::filesystem::path as_file(ByteView input) {
  static const UniqueFd file{check(::memfd_create("input", 0), "make a file")};
  check(::ftruncate(file.get(), 0), "empty a file");
  check(::pwrite(file.get(), input.data(), input.size(), 0), "write a file");
  return "/proc/self/fd/" + std::to_string(file.get());
}

Schedulers running_schedulers(std::size_t choice, Rng& rng) {
  const std::array<SchedulerOptions, 4> choices{
      {{},
       {.mutation = "darwin-real", .seed = "afl", .power_schedule = "fast"},
       {.mutation = "darwin-reference", .seed = "ecofuzz"},
       {.mutation = "mopt", .score = "max", .lambda = 0.5}}};
  static constexpr std::array<std::string_view, 3> kOperators{"one", "two", "three"};
  Schedulers schedulers = make_schedulers(choices[choice % choices.size()]);
  schedulers.mutation->init(kOperators, 7, rng);
  for (QueueObserver* observer :
       std::array<QueueObserver*, 2>{schedulers.seed.get(), schedulers.energy.get()}) {
    for (std::uint32_t id = 0; id < 3; ++id) {
      const std::array edges{id, 9U};
      observer->report_added({.id = id, .edges = edges, .length = 5, .cost = 7, .path_hash = id});
    }
  }
  schedulers.seed->init(rng);
  schedulers.energy->init(rng);
  return schedulers;
}

/// What has loaded must also be safe to use.
void use(Schedulers& schedulers, Rng& rng) {
  for (int visit = 0; visit < 4; ++visit) {
    const SeedId seed = schedulers.seed->select(rng);
    if (seed >= 3) std::abort();
    static_cast<void>(schedulers.energy->select({.seed = seed}, rng));
    std::array<OperatorId, 4> stack{};
    const Ticket ticket = schedulers.mutation->select(stack, rng);
    for (const OperatorId chosen : stack) {
      if (chosen >= 3) std::abort();
    }
    schedulers.mutation->report({.ticket = ticket, .stack = stack, .find = visit == 1}, rng);
    schedulers.seed->report_visit(seed);
    schedulers.energy->report_visit(seed);
    schedulers.mutation->report_visit(rng);
  }
}

/// The first byte says which part of the state the rest is, as if the file's checksum had vouched for it.
void parse_state(ByteView input) {
  if (input.empty()) return;
  const ByteView rest = input.subspan(1);
  StateReader reader{rest};
  CampaignObserver silent;
  switch (input[0] % 8) {
    case 4:
      return static_cast<void>(read_state(as_file(rest), silent));
    case 5:
      return static_cast<void>(saved_counters({{"counters", {rest.begin(), rest.end()}}}, {}));
    case 6:
      return Tokens{{}}.load(reader);
    case 7:
      return FindingHistory{}.load(reader);
    default:
      Rng rng{1};
      Schedulers schedulers = running_schedulers(input[0], rng);
      static_cast<void>(load_schedulers(schedulers, rest));
      use(schedulers, rng);
  }
}

std::vector<std::string> state_seeds() {
  std::vector<std::string> seeds;
  const auto add = [&](const Bytes& bytes) {
    seeds.push_back(static_cast<char>(seeds.size()) + std::string{as_text(bytes)});
  };
  for (std::size_t choice = 0; choice < 4; ++choice) {
    Rng rng{1};
    Schedulers schedulers = running_schedulers(choice, rng);
    use(schedulers, rng);
    add(save_schedulers(schedulers));
  }
  add(encode_state({{"section", {1, 2, 3}}}));
  std::array<StateWriter, 3> writers;
  save_counters({}, writers[0]);
  Tokens{{}}.save(writers[1]);
  FindingHistory{}.save(writers[2]);
  for (const StateWriter& writer : writers) add(writer.bytes());
  return seeds;
}

void parse_dictionary_file(ByteView input) {
  for (const Bytes& token : parse_dictionary(input, "file", 1, [](const std::string&) {})) {
    if (token.empty() || token.size() > kMaxTokenSize) std::abort();
  }
}

void parse_stats(ByteView input) {
  static_cast<void>(FuzzerStats{as_file(input)}.number("execs_done"));
  static_cast<void>(parse_name(as_text(input)));
}

void parse_handshake(ByteView input) {
  constexpr std::size_t kFitsInAPipe = 4096;
  std::uint32_t hello = 0;
  if (input.size() < sizeof hello || input.size() > kFitsInAPipe) return;
  std::memcpy(&hello, input.data(), sizeof hello);
  ServerLink server{0};
  write_all(server.status_end(), input.subspan(sizeof hello), "the pipe");
  server.handed_over();
  static_cast<void>(shake_hands(server, hello, "'target'"));
}

void parse_arguments(ByteView input) {
  const wrapper::Arguments arguments = wrapper::split_response_file(as_text(input));
  if (wrapper::split_response_file(wrapper::join_response_file(arguments)) != arguments) std::abort();
  static_cast<void>(
      wrapper::compiler_arguments(wrapper::Compiler{}, wrapper::classify(arguments), {}, "support"));
  const wrapper::Arguments repeated = checking::compile_flags(arguments);
  if (checking::compile_flags(repeated) != repeated) std::abort();
  static_cast<void>(checking::link_words(arguments));
}

/// An object, an archive, or the records in one.
void parse_object(ByteView input) {
  static_cast<void>(checking::records_in(as_text(input)));
  // A thin archive would have whichever files it names read.
  if (as_text(input).starts_with("!<arch>")) static_cast<void>(checking::members_of(as_file(input)));
  const ElfFile file = ElfFile::in(as_text(input));
  static_cast<void>(file.platform());
  static_cast<void>(file.section(".text"));
  static_cast<void>(file.dynamic_texts(DT_NEEDED));
  static_cast<void>(file.imports());
  static_cast<void>(file.functions());
  static_cast<void>(file.called_functions([](std::string_view) { return true; }));
  static_cast<void>(file.without_constructors());
}

void parse_report(ByteView input) {
  const std::string_view text = as_text(input);
  for (const std::string& report : split_reports(text)) static_cast<void>(sanitizer_fault(report));
  static_cast<void>(sanitizer_fault(text));
  static_cast<void>(signal_fault({}, text));
  static_cast<void>(without_inlined_frames(text));
  static_cast<void>(diverted_report(text));
  static_cast<void>(sanitizer_failure(text));
  static_cast<void>(loader_failure(text));
  for (const PrintedStack& stack : parse_printed_stacks(text)) static_cast<void>(signal_fault(stack, text));
}

void parse_bug(ByteView input) {
  static_cast<void>(report_text(bug_from_report("0123abcd", as_text(input))));
  if (const std::optional<Json> json = Json::parse(as_text(input)))
    static_cast<void>(to_json(bug_from_json(*json, invocation_from_json((*json)["target"])), {}).dump());
}

void parse_source(ByteView input) {
  const SourceShape shape{as_text(input)};
  for (std::uint32_t line = 0; line < 5; ++line) {
    static_cast<void>(shape.duty_of("f", 1, line, "abort"));
    static_cast<void>(shape.start_of_run(line));
    static_cast<void>(shape.variables_in(line));
  }
}

void parse_settings(ByteView input) {
  // It would read whichever file the input names.
  if (as_text(input).find("include") == std::string_view::npos)
    static_cast<void>(to_text(parse_sanitizer_settings(as_text(input))));
}

void parse_flags(ByteView input) {
  wire::libfuzzer::Flags flags;
  for (const std::string_view line : lines_of(as_text(input))) read_word(std::string{line}.c_str(), flags);
}

void parse_options(ByteView input) {
  if (const OptionWords words = options_of(input); options_of(head_for(words)) != words) std::abort();
  const OptionList list = parse_option_list(input, "file");
  static_cast<void>(list.leaves_out(as_text(input)));
  if (parse_option_list(as_bytes(option_list_text(list.added)), "file").added.size() != list.added.size())
    std::abort();
}

void parse_change(ByteView input) { static_cast<void>(parse_diff(input, "file")); }

struct Parser {
  std::string_view name;
  void (*parse)(ByteView);
  std::vector<std::string> seeds;
};

std::vector<Parser> parsers() {
  return {
      {"dictionary",
       parse_dictionary_file,
       {"# note\nname@1=\"a\\x41\\\"\" # more\r\n\"b\"", "\xff\xfe\"\0a\0\"\0"s}},
      {"state", parse_state, state_seeds()},
      {"stats",
       parse_stats,
       {"execs_done        : 12\ncycles_done : 3\nrun_time : 9\n",
        "id:000012,src:000003+000001,op:havoc,+cov", "id:000000,time:0,orig:a"}},
      {"handshake",
       parse_handshake,
       {"\x21\0\0\xd3\4\0\0\0\3one"s, "\1LFA\3\x08\0\0\x40\0\0\0\2\0\0\0\1a\1LFA"s}},
      {"arguments",
       parse_arguments,
       {"-O2 -c 'a b.c' -o \"a.o\" -fsanitize=fuzzer,address -Wl,-z,defs -x c - -shared"}},
      {"object",
       parse_object,
       {"\177ELF\2\1\1"s + std::string(249, '\0'),
        "!<arch>\na.o/            0           0     0     644     2         `\nab"}},
      {"report",
       parse_report,
       {"==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x602 at pc 0x4f2\nREAD of size 1 at "
        "0x602 thread T0\n"
        "    #0 0x4f2 (/bin/a+0x4f2)\n    #1 0x7f3 (/lib/libc.so.6+0x271) (BuildId: 12)\n\n"
        "SUMMARY: AddressSanitizer: heap-buffer-overflow (/bin/a+0x4f2)\n",
        "a.c:3:5: runtime error: signed integer overflow\n",
        "a: a.c:9: int main(): Assertion `x' failed.\n"}},
      {"bug",
       parse_bug,
       {R"({"id":"0123abcd","kind":"abort","stack":[{"function":"f","line":3}],"target":{"command":["a"],"build":{}}})",
        "Bug 0123abcd: abort in f at a.c:3\n\nCommand:\n  ./a input\n"}},
      {"source", parse_source, {"void f(int n) {\n  a[n] = 'x'; /* b */\n  if (n < 8) abort();\n}\n"}},
      {"settings", parse_settings, {"halt_on_error=0:log_path='a b',suppressions=\"c\""}},
      {"flags", parse_flags, {"-runs=10\n-dict=words\n-shrink=1\n--own\ncorpus"}},
      {"diff", parse_change, {"diff --git a/x b/x\n+++ \"b/\\303x\"\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"}},
      {"options",
       parse_options,
       {"# note\n--style plain fancy\r\n!-x --remove",
        std::string{as_text(head_for(OptionWords{"-a", "b"}))}}},
  };
}

void (*chosen)(ByteView);

}  // namespace
}  // namespace beagle

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::vector<std::string_view> words{*argv + 1, *argv + *argc};
  for (const beagle::Parser& parser : beagle::parsers()) {
    if (words.empty() || words[0] != parser.name) continue;
    beagle::chosen = parser.parse;
    if (words.size() == 3 && words[1] == "--seeds") {
      for (std::size_t index = 0; index < parser.seeds.size(); ++index) {
        beagle::write_file_atomically(std::filesystem::path{words[2]} / std::to_string(index),
                                      beagle::as_bytes(parser.seeds[index]));
      }
      std::exit(0);
    }
    --*argc;
    ++*argv;
    return 0;
  }
  std::fputs(
      "Name a parser: dictionary, state, stats, handshake, arguments, object, report, bug, source, "
      "settings, flags or options.\n",
      stderr);
  std::exit(1);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    beagle::chosen({data, size});
  } catch (const beagle::UserError&) {
  }
  return 0;
}
