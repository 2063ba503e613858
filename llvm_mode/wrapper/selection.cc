#include "llvm_mode/wrapper/selection.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/wire/selection.h"
#include "llvm_mode/wrapper/settings.h"

namespace beagle::wrapper {
namespace {

constexpr std::size_t kMaxListSize = 16U << 20;

struct List {
  const char* variable;
  char verdict;
};

/// All but the first two are AFL's and AFL++'s other names for them.
constexpr List kLists[] = {{"AFL_LLVM_ALLOWLIST", wire::kAllow},
                           {"AFL_LLVM_DENYLIST", wire::kDeny},
                           {"AFL_LLVM_INSTRUMENT_FILE", wire::kAllow},
                           {"AFL_LLVM_WHITELIST", wire::kAllow},
                           {"AFL_LLVM_BLOCKLIST", wire::kDeny}};

std::string trimmed(std::string text) {
  text.erase(text.find_last_not_of(" \t") + 1);
  return text.erase(0, text.find_first_not_of(" \t"));
}

UserError bad_line(const std::string& place, const std::string& cause) {
  return UserError{{.problem = "Cannot understand " + place + ".",
                    .cause = cause,
                    .remedy = "Write one 'src: FILE' or 'fun: FUNCTION' on each line."}};
}

/// The subject's letter, and the pattern.
std::string parse_entry(const std::string& line, const std::string& place) {
  const std::size_t colon = line.find(':');
  std::string kind = colon == std::string::npos ? "src" : trimmed(line.substr(0, colon));
  std::transform(kind.begin(), kind.end(), kind.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  std::string pattern = trimmed(line.substr(colon + 1));
  if (pattern.empty()) throw bad_line(place, "Nothing follows the colon.");
  if (pattern.find('\0') != std::string::npos) throw bad_line(place, "It is not text.");
  if (kind == "fun" || kind == "function") return wire::kFunction + pattern;
  if (kind != "src" && kind != "source") throw bad_line(place, quote(kind) + " is neither 'src' nor 'fun'.");
  // The pass matches the ends of absolute paths.
  while (pattern.starts_with("./") || pattern.starts_with("../")) pattern.erase(0, pattern.find('/') + 1);
  if (pattern.empty() || pattern.ends_with('/')) pattern += '*';
  return wire::kFile + pattern;
}

std::string read_list(const List& list, const std::string& path) {
  std::string rules;
  std::size_t number = 0;
  for (const std::string& whole : text_lines(read_small_file(path, kMaxListSize))) {
    ++number;
    const std::string line = trimmed(whole.substr(0, whole.find('#')));
    if (line.empty()) continue;
    rules += list.verdict + parse_entry(line, format("line %zu of %s", number, quote(path).c_str())) + '\n';
  }
  if (rules.empty() && list.verdict == wire::kAllow) {
    throw UserError{{.problem = "The allow list " + quote(path) + " is empty.",
                     .cause = "No code would be instrumented.",
                     .remedy = format("Name some files or functions in it, or unset %s.", list.variable)}};
  }
  return rules;
}

}  // namespace

bool names_a_list(const std::string& variable_name) {
  return std::ranges::any_of(kLists, [&](const List& list) { return variable_name == list.variable; });
}

std::string selection_from_environment() {
  std::string rules;
  for (const List& list : kLists) {
    if (const char* path = variable(list.variable)) rules += read_list(list, path);
  }
  return rules;
}

}  // namespace beagle::wrapper
