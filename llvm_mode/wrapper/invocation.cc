#include "llvm_mode/wrapper/invocation.h"

#include <algorithm>
#include <string_view>

namespace beagle::wrapper {
namespace {

#if defined(__aarch64__)
constexpr std::string_view kOwnProcessor = "aarch64-";
#else
constexpr std::string_view kOwnProcessor = "x86_64-";
#endif

// Each list has a space on both sides of every word.
constexpr std::string_view kTakesValue =
    " -o -x -I -D -U -L -l -u -z -T -e -B -F -A -G -MF -MT -MQ -MJ -include -include-pch -imacros -isystem"
    " -isystem-after -cxx-isystem -idirafter -iquote -iprefix -iwithprefix -iwithprefixbefore -isysroot"
    " -iwithsysroot -imultilib -ivfsoverlay -iframework -Xlinker -Xassembler -Xpreprocessor -Xclang "
    "-Xanalyzer"
    " -mllvm -target -arch -rpath -resource-dir -working-directory -dependency-file -dependency-dot -dumpdir"
    " -serialize-diagnostics --serialize-diagnostics -fdebug-compilation-dir -ccc-gcc-name -ccc-install-dir"
    " -Tbss -Tdata -Ttext --param --sysroot --config --output --language --include --imacros --prefix"
    " --include-directory --define-macro --undefine-macro --library-directory --for-linker --force-link"
    " --std --stdlib --rtlib ";
constexpr std::string_view kStopsBeforeLinking =
    " -c -S -E -M -MM -fsyntax-only -emit-ast --compile --assemble --preprocess --dependencies"
    " --user-dependencies --precompile --analyze --emit-static-lib ";
constexpr std::string_view kLinksLibrary = " -shared --shared ";
constexpr std::string_view kLinkerMakesLibrary = " -shared --shared -Bshareable ";
constexpr std::string_view kLinkerMakesObject = " -r -i -Ur --relocatable -relocatable ";
constexpr std::string_view kOmitsLibc = " -nostdlib --no-standard-libraries -nodefaultlibs -nolibc ";
/// Clang would skip the pass without a word.
constexpr std::string_view kLegacyPassManager = " -flegacy-pass-manager -fno-experimental-new-pass-manager ";
constexpr std::string_view kHeaderExtensions = " h H hh hpp hxx ";
constexpr std::string_view kSourceExtensions =
    " c i C cc CC cp cpp CPP cxx CXX c++ C++ cppm ii m mi mm M mii ll bc ";

bool listed(std::string_view word, std::string_view list) {
  return word.find(' ') == std::string_view::npos &&
         list.find(' ' + std::string{word} + ' ') != std::string_view::npos;
}

/// Removes `prefix` from `text` if it is there.
bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::vector<std::string_view> split_at_commas(std::string_view list) {
  std::vector<std::string_view> items;
  for (std::size_t comma = 0; comma != std::string_view::npos;) {
    comma = list.find(',');
    items.push_back(list.substr(0, comma));
    list.remove_prefix(comma + 1);
  }
  return items;
}

std::string_view extension_of(std::string_view path) {
  const std::size_t dot = path.rfind('.');
  return dot == std::string_view::npos ? "" : path.substr(dot + 1);
}

bool is_header(std::string_view path, std::string_view language) {
  return language == "none" ? listed(extension_of(path), kHeaderExtensions) : language.ends_with("-header");
}

class Classifier {
 public:
  Invocation run(const Arguments& arguments) {
    bool options_ended = false;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const std::string& word = arguments[index];
      if (word == "-" || !word.starts_with('-')) {
        input(word);
      } else if (options_ended) {
        input("./" + word);
      } else if (word == "--") {
        options_ended = true;  // Not passed on, since the wrapper appends options.
      } else if (!takes_value(word)) {
        option(word);
      } else if (++index < arguments.size()) {
        result_.arguments.insert(result_.arguments.end(), {word, arguments[index]});
        note_value(word, arguments[index]);
      } else {
        return {.arguments = arguments};  // Anything appended would become the missing value.
      }
    }
    result_.product = product();
    const bool lacks_libc =
        result_.product == Product::kExecutable ? result_.omits_libraries && !names_libc_ : freestanding_;
    result_.foreign = foreign_target_ || lacks_libc;
    return result_;
  }

 private:
  [[nodiscard]] Product product() const {
    if (!has_header_ && !has_linkable_) return Product::kNothing;
    if (stops_early_ || !has_linkable_) return Product::kUnlinked;
    return library_ || result_.relocatable ? Product::kLibrary : Product::kExecutable;
  }

  void input(const std::string& path) {
    result_.arguments.push_back(path);
    (is_header(path, language_) ? has_header_ : has_linkable_) = true;
    result_.compiles |= is_source(path, language_);
    result_.names_engine |= path.ends_with("libBeagleFuzzer.a");
  }

  void option(std::string_view word) {
    if (listed(word, kLegacyPassManager)) return;
    if (consume(word, "-fsanitize=")) return sanitizers(word, true);
    if (consume(word, "-fno-sanitize=")) return sanitizers(word, false);
    result_.arguments.emplace_back(word);

    stops_early_ |= listed(word, kStopsBeforeLinking);
    library_ |= listed(word, kLinksLibrary);
    result_.relocatable |= word == "-r";
    result_.omits_libraries |= listed(word, kOmitsLibc);
    result_.links_statically |= listed(word, " -static --static -static-pie ");
    if (listed(word, " -ffreestanding -fhosted ")) freestanding_ = word == "-ffreestanding";
    if (listed(word, " -m32 -mx32 -m64 ")) result_.narrow_pointers = word != "-m64";
    if (word.starts_with("-O")) result_.optimisation = word;
    for (const std::string_view name : {"-x", "-l", "-D", "-U", "-Wp,", "-Wl,", "--target=", "--language="}) {
      if (consume(word, name)) return note_value(name, word);
    }
  }

  void note_value(std::string_view name, std::string_view value) {
    if (listed(name, " -x --language --language= ")) {
      language_ = value;
    } else if (listed(name, " -target --target= ")) {
      foreign_target_ = !value.starts_with(kOwnProcessor) || value.find("linux") == std::string_view::npos;
    } else if (listed(name, " -D -U -Wp, ")) {
      result_.sets_fortify |= value.find("_FORTIFY_SOURCE") != std::string_view::npos;
    } else if (name == "-z") {
      result_.forbids_undefined |= value == "defs";
    } else if (name == "-l") {
      linker_word("-l" + std::string{value});
    } else if (listed(name, " -Wl, -Xlinker --for-linker ")) {
      for (const std::string_view word : split_at_commas(value)) linker_word(word);
    }
  }

  /// To clang, any word for the linker is an input.
  void linker_word(std::string_view word) {
    has_linkable_ = true;
    library_ |= listed(word, kLinkerMakesLibrary);
    result_.relocatable |= listed(word, kLinkerMakesObject);
    result_.forbids_undefined |= listed(word, " defs -zdefs --no-undefined -no-undefined ");
    names_libc_ |= word == "-lc";
    result_.names_engine |= word == "-lBeagleFuzzer" || word.ends_with("libBeagleFuzzer.a");
  }

  /// Passes a list on without libFuzzer's entries: the pass and the driver replace them.
  void sanitizers(std::string_view list, bool enable) {
    std::string kept;
    for (const std::string_view name : split_at_commas(list)) {
      if (name == "fuzzer" || (name == "all" && !enable)) result_.wants_driver = enable;
      result_.wants_msan_or_tsan |= enable && listed(name, " memory thread ");
      if (name != "fuzzer" && name != "fuzzer-no-link") kept.append(",").append(name);
    }
    if (!kept.empty())
      result_.arguments.push_back((enable ? "-fsanitize=" : "-fno-sanitize=") + kept.substr(1));
  }

  Invocation result_;
  std::string language_ = "none";
  bool has_header_ = false;
  bool has_linkable_ = false;
  bool stops_early_ = false;
  bool library_ = false;
  bool names_libc_ = false;
  bool freestanding_ = false;
  bool foreign_target_ = false;
};

}  // namespace

bool takes_value(std::string_view option) { return listed(option, kTakesValue); }

bool is_source(std::string_view path, std::string_view language) {
  if (language != "none") return !language.starts_with("assembler");
  return path == "-" || is_header(path, language) || listed(extension_of(path), kSourceExtensions);
}

Invocation classify(const Arguments& arguments) {
  // Clang calling one of its own stages.
  if (!arguments.empty() && arguments.front().starts_with("-cc1")) return {.arguments = arguments};
  return Classifier{}.run(arguments);
}

}  // namespace beagle::wrapper
