#include "llvm_mode/checking/flags.h"

#include <algorithm>

namespace beagle::checking {
namespace {

/// Each takes a value, joined on or as the next word. One that begins with another comes before it.
constexpr std::string_view kPreprocessorOptions[] = {
    "-D",      "-U",         "-I",       "-include-pch",       "-include",     "-imacros",     "-isystem",
    "-iquote", "-idirafter", "-iprefix", "-iwithprefixbefore", "-iwithprefix", "-cxx-isystem", "-isysroot"};

constexpr std::pair<std::string_view, std::string_view> kLongNames[] = {{"--define-macro", "-D"},
                                                                        {"--undefine-macro", "-U"},
                                                                        {"--include-directory", "-I"},
                                                                        {"--include", "-include"},
                                                                        {"--imacros", "-imacros"},
                                                                        {"--language", "-x"},
                                                                        {"--std", "-std="},
                                                                        {"--stdlib", "-stdlib="},
                                                                        {"--sysroot", "--sysroot="},
                                                                        {"-target", "--target="},
                                                                        {"--for-linker", "-Xlinker"},
                                                                        {"--library-directory", "-L"},
                                                                        {"--force-link", "-u"},
                                                                        {"--output", "-o"}};

constexpr std::string_view kForBothSteps =
    "-pthread -stdlib=* --sysroot=* --target=* -fopenmp -fopenmp=libomp";
constexpr std::string_view kCompileFlags =
    "-O* -std=* -ansi -trigraphs -undef -nostdinc -nostdinc++ -nostdlibinc -nobuiltininc -Wa,--noexecstack"
    " -march=* -mtune=* -mfpmath=* -masm=* -mcmodel=* -mstack-alignment=* -fvisibility=* -ftemplate-depth=*"
    " -fconstexpr-depth=* -fconstexpr-steps=* -fbracket-depth=* -fexec-charset=* -finput-charset=* "
    "-ffp-contract=*"
    " -ffp-model=* -ftls-model=* -fpack-struct=* -fcf-protection=* -fms-compatibility-version=* "
    "-fgnuc-version=*"
    " -fclang-abi-compat=* -ftrivial-auto-var-init=* -flax-vector-conversions=* -faligned-new=*"
    " -fstrict-flex-arrays=* -enable-trivial-auto-var-init-zero-*";
/// Any other -f or -m that has no value only switches something in the language or the code.
constexpr std::string_view kOtherSwitches =
    "-fsanitize* -fno-sanitize* -flto* -fthin* -fwhole-program* -fvirtual-function-* -fsplit-* -fprofile*"
    " -fcs-profile* -fauto-profile* -fcoverage* -ftest-coverage -fcreate-profile -fmemory-profile* -fxray* "
    "-ftime-*"
    " -fsave-* -fstack-usage -fproc-stat* -fcrash* -fmodule* -fimplicit-module* -fcxx-modules -fembed*"
    " -fno-integrated* -fplugin* -fpass-plugin* -fsyntax-only -fdriver-only -fuse-* -fopenmp-* -fdebug* "
    "-fpch*"
    " -ftrapv* -fcolor* -fdiagnostics* -fdirectives-only -frewrite* -ffat-lto* -mllvm* -module* -migrate";

constexpr std::string_view kDriverFlags =
    "-shared -static -static-pie -pie -no-pie -rdynamic -static-libstdc++ -nostdlib++ -fsanitize=fuzzer -flto"
    " -flto=thin -flto=full -flto=auto -fuse-ld=lld -fuse-ld=gold -fuse-ld=bfd";

// The linker takes its long options with one dash or two. These lists have one.
constexpr std::string_view kLinkerSwitches =
    "-whole-archive -no-whole-archive -start-group -end-group -( -) -as-needed -no-as-needed -Bstatic "
    "-Bdynamic"
    " -Bsymbolic -Bsymbolic-functions -E -export-dynamic -gc-sections -no-gc-sections "
    "-allow-multiple-definition"
    " -push-state -pop-state -allow-shlib-undefined -warn-unresolved-symbols -copy-dt-needed-entries -shared";
constexpr std::string_view kLinkerSettings =
    "-wrap -defsym -undefined -version-script -dynamic-list -export-dynamic-symbol -script -rpath-link -entry"
    " -init -fini -format -unresolved-symbols";
constexpr std::string_view kLinkerKeywords =
    "muldefs execstack noexecstack notext nodelete lazy now nostart-stop-gc stack-size=*";
/// Dropped, with the word that follows.
constexpr std::string_view kOtherLinkerSettings =
    "-o -output -Map -soname -h -rpath -R -m -plugin -plugin-opt -dependency-file -out-implib -exclude-libs "
    "-y"
    " -trace-symbol -dynamic-linker -I -retain-symbols-file -just-symbols -f -auxiliary -F -filter -audit -P "
    "-Y -A"
    " -O -G -mllvm -hash-style -Ttext -Tdata -Tbss -section-start -error-handling-script -reproduce -sysroot"
    " -symbol-ordering-file -require-defined";
constexpr std::pair<std::string_view, std::string_view> kLinkerSynonyms[] = {
    {"-u", "-undefined"}, {"-T", "-script"},         {"-e", "-entry"},        {"-b", "-format"},
    {"-library", "-l"},   {"-library-path", "-L"},   {"-static", "-Bstatic"}, {"-dn", "-Bstatic"},
    {"-dy", "-Bdynamic"}, {"-Bshareable", "-shared"}};

/// Clang adds these by itself. Libtool names them, with -nostdlib.
constexpr std::string_view kStartFiles = "crt1.o Scrt1.o rcrt1.o crti.o crtn.o crtbegin* crtend*";
constexpr std::string_view kOwnLibraries = "c gcc gcc_s gcc_eh";

/// Clang and the linker would read "@FILE" for more arguments, wherever it stands.
bool is_plain(std::string_view value) { return !value.empty() && !value.starts_with('@'); }

/// The value of the option `name`, if this is that option.
std::optional<std::string> value_of(const Option& option, std::string_view name) {
  if (option.name == name) return option.value;
  if (option.value || !option.name.starts_with(name)) return std::nullopt;
  return option.name.substr(name.size());
}

void use_short_name(Option& option) {
  for (const auto& [long_name, short_name] : kLongNames) {
    const std::optional<std::string> value =
        option.name == long_name ? option.value : value_of(option, std::string{long_name} + '=');
    if (!value) continue;
    const std::string name{short_name};
    option = name.ends_with('=') ? Option{name + *value, {}, {}} : Option{name, value, {}};
    return;
  }
}

bool add_preprocessor_option(Arguments& flags, const Option& option) {
  for (const std::string_view name : kPreprocessorOptions) {
    const std::optional<std::string> value = value_of(option, name);
    if (!value) continue;
    if (is_plain(*value)) flags.insert(flags.end(), {std::string{name}, *value});
    return true;
  }
  return false;
}

bool is_switch(const std::string& word) {
  return matches(word, "-f* -m*") && word.find_first_of("=/") == std::string::npos &&
         !matches(word, kOtherSwitches);
}

class LinkReader {
 public:
  std::vector<LinkWord> read(const Arguments& arguments) {
    for (const Option& option : options_of(arguments)) {
      if (option.is_input()) {
        if (!wrapper::is_source(option.name, option.language)) linker_word(option.name);
      } else if (option.name == "-Xlinker" && option.value) {
        linker_word(*option.value);
      } else if (option.name.starts_with("-Wl,")) {
        for (const std::string& word : split(option.name.substr(4), ',')) linker_word(word);
      } else {
        driver_option(option);
      }
    }
    return words_;
  }

 private:
  using Kind = LinkWord::Kind;

  void driver_option(const Option& option) {
    const std::string name = matches(option.name, "--shared --static") ? option.name.substr(1) : option.name;
    if (matches(name, kDriverFlags) || matches(name, kForBothSteps)) return add(Kind::kDriver, name);
    for (const std::string letter : {"-l", "-L", "-z", "-u", "-T", "-e"}) {
      const std::optional<std::string> value = value_of(option, letter);
      if (!value || matches(name, "-undef -unwindlib=* -emit-* -enable-* -exported* -Ttext* -Tdata* -Tbss*"))
        continue;
      linker_word(letter);
      return linker_word(*value);
    }
  }

  void linker_word(std::string word) {
    if (!awaited_.empty()) return setting(std::exchange(awaited_, {}), word);
    if (!word.starts_with('-')) {
      if (!matches(std::filesystem::path{word}.filename().string(), kStartFiles)) add(Kind::kInput, word);
      return;
    }
    const bool long_form = word.starts_with("--");
    if (long_form) word.erase(0, 1);
    const std::size_t equals = word.find('=');
    std::string name = word.substr(0, equals);
    for (const auto& [synonym, usual] : kLinkerSynonyms) {
      if (name == synonym) name = usual;
    }
    if (matches(name, kLinkerSwitches)) return add(Kind::kLinker, spelled(name));
    if (matches(name, kLinkerSettings) || matches(name, kOtherLinkerSettings) || matches(name, "-l -L -z")) {
      if (equals != std::string::npos) return setting(name, word.substr(equals + 1));
      awaited_ = name;
    } else if (!long_form && matches(word, "-l* -L* -z* -T*")) {
      setting(word[1] == 'T' ? "-script" : word.substr(0, 2), word.substr(2));
    }
  }

  void setting(const std::string& name, const std::string& value) {
    if (name == "-l" && !matches(value, kOwnLibraries)) add(Kind::kLibrary, value);
    if (name == "-L") add(Kind::kFolder, value);
    if (name == "-z" && matches(value, kLinkerKeywords)) add(Kind::kLinker, name + value);
    if (matches(name, kLinkerSettings)) add(Kind::kLinker, spelled(name) + '=' + value);
  }

  static std::string spelled(const std::string& name) {
    return name.size() == 2 || name.starts_with("-B") ? name : '-' + name;
  }

  void add(Kind kind, const std::string& text) {
    if (is_plain(text)) words_.push_back({kind, text});
  }

  std::vector<LinkWord> words_;
  /// The linker's option that the next word belongs to.
  std::string awaited_;
};

}  // namespace

std::vector<Option> options_of(const Arguments& arguments) {
  std::vector<Option> options;
  std::string language = "none";
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    Option option{arguments[at], std::nullopt, language};
    if (wrapper::takes_value(option.name)) {
      if (++at == arguments.size()) break;
      option.value = arguments[at];
    }
    use_short_name(option);
    language = value_of(option, "-x").value_or(language);
    options.push_back(std::move(option));
  }
  return options;
}

Arguments compile_flags(const Arguments& arguments) {
  Arguments flags;
  Arguments passed_on;
  for (const Option& option : options_of(arguments)) {
    if (option.name.starts_with("-Wp,")) {
      for (const std::string& word : split(option.name.substr(4), ',')) passed_on.push_back(word);
    } else if (option.value && matches(option.name, "-Xclang -Xpreprocessor")) {
      passed_on.push_back(*option.value);
    } else if (!add_preprocessor_option(flags, option) && !option.value &&
               (matches(option.name, kCompileFlags) || matches(option.name, kForBothSteps) ||
                is_switch(option.name))) {
      flags.push_back(option.name);
    }
  }
  for (const Option& option : options_of(passed_on)) add_preprocessor_option(flags, option);
  return flags;
}

std::vector<LinkWord> link_words(const Arguments& arguments) { return LinkReader{}.read(arguments); }

void append(Arguments& arguments, const LinkWord& word) {
  using Kind = LinkWord::Kind;
  if (word.kind == Kind::kLinker && word.text.starts_with("-z")) {
    arguments.insert(arguments.end(), {"-z", word.text.substr(2)});
    return;
  }
  if (word.kind == Kind::kLinker) arguments.emplace_back("-Xlinker");
  arguments.push_back((word.kind == Kind::kLibrary  ? "-l"
                       : word.kind == Kind::kFolder ? "-L"
                                                    : "") +
                      word.text);
}

bool belongs_to_system(const std::filesystem::path& path) {
  return matches(path.lexically_normal().string(), "/lib/* /lib64/* /usr/lib/* /usr/lib64/*");
}

bool matches(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find(' '));
    if (entry.ends_with('*') ? word.starts_with(entry.substr(0, entry.size() - 1)) : word == entry)
      return true;
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
  }
  return false;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(separator));
    if (!part.empty()) parts.emplace_back(part);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

}  // namespace beagle::checking
