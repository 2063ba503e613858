#include "llvm_mode/checking/recording.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/elf_file.h"
#include "base/error.h"
#include "base/mapped_file.h"
#include "llvm_mode/checking/flags.h"
#include "llvm_mode/checking/record_format.h"
#include "llvm_mode/wrapper/inherited_file.h"

namespace beagle::checking {
namespace {

namespace fs = std::filesystem;

/// As the shell spells it, which is how prefix maps name it.
std::string current_folder() {
  std::error_code error;
  const char* const spelled = wrapper::variable("PWD");
  if (spelled != nullptr && *spelled == '/' && fs::equivalent(spelled, ".", error)) return spelled;
  return fs::current_path(error);
}

std::vector<std::string> folders_in(const char* variable) {
  const char* const list = wrapper::variable(variable);
  return split(list != nullptr ? list : "", ':');
}

/// The fields that begin any record.
class Preamble {
 public:
  Preamble(wrapper::Compiler compiler, const std::vector<Option>& options) : cxx_{compiler.cxx} {
    std::vector<std::pair<std::string, std::string>> maps;
    for (const Option& option : options) {
      const std::string value = option.value.value_or(option.name.substr(option.name.find('=') + 1));
      if (matches(option.name, "-ffile-compilation-dir=* -fdebug-compilation-dir*"))
        maps.emplace_back(folder_, value);
      const std::size_t equals = value.find('=');
      if (matches(option.name, "-ffile-prefix-map=* -fdebug-prefix-map=*") && equals != std::string::npos)
        maps.emplace_back(value.substr(0, equals), value.substr(equals + 1));
    }
    // A folder inside another must be replaced first. Lengths would order the rest by where the tree lies.
    std::ranges::stable_sort(maps, std::greater{},
                             [](const auto& map) { return std::ranges::count(map.first, '/'); });
    for (auto& [folder, replacement] : maps) {
      while (folder.ends_with('/')) folder.pop_back();
      if (!folder.starts_with('/')) continue;
      hidden_.push_back(folder);
      replacements_.push_back(replacement);
    }
  }

  [[nodiscard]] const std::vector<std::string>& hidden() const { return hidden_; }

  void write(std::string& record) const {
    if (cxx_) add_field(record, Tag::kCxx);
    add_field(record, Tag::kFolder, without_folders(folder_, hidden_));
    for (const std::string& replacement : replacements_) add_field(record, Tag::kRoot, replacement);
  }

 private:
  bool cxx_;
  std::string folder_ = current_folder();
  std::vector<std::string> hidden_;
  std::vector<std::string> replacements_;
};

bool has_option(const std::vector<Option>& options, std::string_view names) {
  return std::ranges::any_of(options, [&](const Option& option) { return matches(option.name, names); });
}

/// With what clang would take from its surroundings spelled out.
Arguments unit_flags(wrapper::Compiler compiler, const wrapper::Invocation& invocation,
                     const wrapper::Settings& settings) {
  Arguments flags = compile_flags(invocation.arguments);
  if (invocation.optimisation.empty()) flags.emplace_back(settings.dont_optimize ? "-O0" : "-O3");
  for (const std::string& folder : folders_in("CPATH")) flags.insert(flags.end(), {"-I", folder});
  for (const std::string& folder : folders_in(compiler.cxx ? "CPLUS_INCLUDE_PATH" : "C_INCLUDE_PATH"))
    flags.insert(flags.end(), {"-isystem", folder});

  // Clang takes a precompiled header in place of the first -include, if there is one beside it.
  const auto first = std::ranges::find(flags, "-include");
  if (first == flags.end() || std::ranges::count(flags, "-include-pch") > 0) return flags;
  for (const char* const extension : {".pch", ".gch"}) {
    if (!MappedFile{first[1] + extension}.bytes().starts_with("CPCH")) continue;
    first[0] = "-include-pch";
    first[1] += extension;
    break;
  }
  return flags;
}

/// The file that the linker takes for -lNAME. Empty for one of the system's.
std::string find_library(const std::string& name, const std::vector<std::string>& folders, bool only_static) {
  Arguments files{"lib" + name + ".so", "lib" + name + ".a"};
  if (only_static) files.erase(files.begin());
  if (name.starts_with(':')) files = {name.substr(1)};
  for (const fs::path folder : folders) {
    for (const std::string& file : files) {
      if (::access((folder / file).c_str(), R_OK) == 0)
        return belongs_to_system(folder / file) ? "" : folder / file;
    }
  }
  return {};
}

/// The user's libraries are recorded by path, so that it shows when one is gone.
Arguments link_arguments(const wrapper::Invocation& invocation) {
  using Kind = LinkWord::Kind;
  std::vector<LinkWord> words = link_words(invocation.arguments);
  if (std::ranges::count(words, Kind::kLibrary, &LinkWord::kind) > 0) {
    for (const std::string& folder : folders_in("LIBRARY_PATH")) words.push_back({Kind::kFolder, folder});
  }
  std::vector<std::string> folders;
  for (const LinkWord& word : words) {
    if (word.kind == Kind::kFolder) folders.push_back(word.text);
  }
  Arguments arguments;
  if (invocation.wants_driver) arguments.emplace_back("-fsanitize=fuzzer");
  bool only_static = invocation.links_statically;
  for (const LinkWord& word : words) {
    if (matches(word.text, "-Bstatic -Bdynamic")) only_static = word.text == "-Bstatic";
    const std::string file = word.kind == Kind::kLibrary ? find_library(word.text, folders, only_static) : "";
    append(arguments, file.empty() ? word : LinkWord{Kind::kInput, file});
  }
  // An assembly source is assembled again, with these.
  const auto is_assembly = [](const LinkWord& word) {
    return word.text.ends_with(".S") || word.text.ends_with(".s");
  };
  if (std::ranges::any_of(words, is_assembly)) {
    for (const std::string& flag : compile_flags(invocation.arguments)) arguments.push_back(flag);
  }
  return arguments;
}

void add_link_record(wrapper::Compiler compiler, const wrapper::Invocation& invocation) {
  const std::vector<Option> options = options_of(invocation.arguments);
  if (has_option(options, "-###")) return;
  std::string output = "a.out";
  for (const Option& option : options) {
    if (option.name.starts_with("-o")) output = option.value.value_or(option.name.substr(2));
  }
  const MappedFile file{output};
  const ElfFile image = ElfFile::in(file.bytes());
  if (image.section(kUnitsSection).empty() || !image.section(kLinkSection).empty()) return;
  const Preamble preamble{compiler, options};
  std::string record;
  add_field(record, Tag::kStart);
  preamble.write(record);
  for (const std::string& argument : link_arguments(invocation))
    add_field(record, Tag::kArgument, without_folders(argument, preamble.hidden()));
  image.add_section(output, kLinkSection, record);
}

}  // namespace

Arguments prepare_recorder(wrapper::Compiler compiler, const wrapper::Invocation& invocation,
                           const wrapper::Settings& settings, const fs::path& support) {
  const std::vector<Option> options = options_of(invocation.arguments);
  const Preamble preamble{compiler, options};
  const std::string header_list = wrapper::inherited_file("");
  std::string orders;
  preamble.write(orders);
  for (const std::string& folder : preamble.hidden()) add_field(orders, Tag::kHiddenFolder, folder);
  add_field(orders, Tag::kHeaderList, header_list);
  const Arguments recorded = unit_flags(compiler, invocation, settings);
  for (const std::string& flag : recorded) add_field(orders, Tag::kArgument, flag);
  for (const Option& option : options) {
    // No sanitizer can be added to LLVM's own language.
    if (!option.is_input() || !wrapper::is_source(option.name, option.language) || option.language == "ir" ||
        option.name.ends_with(".ll") || option.name.ends_with(".bc")) {
      continue;
    }
    add_field(orders, Tag::kLanguage, option.language);
    add_field(orders, Tag::kSource, option.name);
  }
  check(::setenv(kOrdersVariable, wrapper::inherited_file(orders).c_str(), 1),
        "set the compiler's environment");

  Arguments flags{"--start-no-unused-arguments",
                  "-fpass-plugin=" + (support / "beagle-recorder.so").string(),
                  "-Xclang",
                  "-header-include-file",
                  "-Xclang",
                  header_list};
  // This also lists the headers found through -isystem, and would add them to the output of these options.
  if (std::ranges::count(recorded, "-isystem") > 0 &&
      !has_option(options, "-MM -MMD -H -Wp,-MM* --user-dep* --write-user-dep*"))
    flags.insert(flags.end(), {"-Xclang", "-sys-header-deps"});
  flags.emplace_back("--end-no-unused-arguments");
  return flags;
}

void record_link_afterwards(wrapper::Compiler compiler, const wrapper::Invocation& invocation) {
  std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, the status is lost.
  const pid_t child = check(::fork(), "start the compiler");
  if (child == 0) {
    check(::prctl(PR_SET_PDEATHSIG, SIGTERM), "tie the compiler to this process");
    return;
  }
  int status = 0;
  check(retry_on_signal([&] { return ::waitpid(child, &status, 0); }), "wait for the compiler");
  if (status == 0) add_link_record(compiler, invocation);
  std::_Exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

}  // namespace beagle::checking
