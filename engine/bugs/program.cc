#include "engine/bugs/program.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "base/elf_file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/wire/source_map.h"
#include "engine/execution/process/target_file.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using Traits = std::vector<std::uint32_t>;

constexpr std::size_t kSampleSize = 16;
/// A program with no more files than this may have too few functions to be known by them.
constexpr std::size_t kFewFiles = 4;
constexpr std::size_t kLargestSampledSource = 1U << 20;

/// Stored, so it cannot change.
std::uint32_t trait(std::string_view text) {
  const std::uint64_t hash = fnv1a(as_bytes(text));
  return static_cast<std::uint32_t>(hash ^ hash >> 32);
}

template <typename Use>
void for_each_piece(std::string_view text, std::string_view separators, Use use) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    use(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

/// Leaves out what every program has: its entry, and what comes from the compiler and the runtimes.
void add_function(Traits& traits, const std::string& function) {
  const std::string name = short_name(function);
  for (const char* prefix :
       {"_", "std::", "beagle", "fuzzer::", "LLVMFuzzer", "operator", "asan.", "msan.", "tsan."}) {
    if (name.starts_with(prefix)) return;
  }
  if (name.empty() || name == "main" || name == "frame_dummy" || name.ends_with("_tm_clones")) return;
  traits.push_back(trait(name));
}

/// For a name in a symbol table. Beagle's runtime is what ends in .cc there.
bool is_users_source(std::string_view name) {
  const auto holds = [&](const char* part) { return name.find(part) != std::string_view::npos; };
  return (name.ends_with(".c") || name.ends_with(".cpp")) &&
         std::ranges::none_of(std::array{"crtstuff", "afl", "san_", "sanitizer", "interception"}, holds);
}

void add_statements(Traits& traits, const fs::path& source) {
  std::error_code error;
  if (!fs::is_regular_file(source, error)) return;
  try {
    for_each_piece(as_text(read_small_file(source, kLargestSampledSource)), ";{}\n",
                   [&](std::string_view piece) {
                     std::string statement{piece};
                     std::erase_if(statement, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
                     if (statement.size() > 8 && statement[0] != '#') traits.push_back(trait(statement));
                   });
  } catch (const UserError&) {
    // Its name and its functions have to do.
  }
}

void add_strings(Traits& traits, std::string_view section) {
  for_each_piece(section, {"\0", 1}, [&](std::string_view text) {
    if (text.size() > 2 && printable(text) == text) traits.push_back(trait(text));
  });
}

void sort_uniquely(Traits& traits) {
  std::ranges::sort(traits);
  traits.erase(std::unique(traits.begin(), traits.end()), traits.end());
}

}  // namespace

Likeness Likeness::of(const Fault& fault) {
  Likeness likeness;
  if (const std::optional<Sanitizer> reporter = reporter_of(fault)) likeness.sanitizers.add(*reporter);
  // Any frame may be a library's, so each is a sample by itself.
  Traits traits;
  for (const Frame& frame : fault.stack) {
    if (!frame.user) continue;
    add_function(traits, frame.function);
    if (frame.line != 0) traits.push_back(trait(fs::path{frame.file}.filename().native()));
  }
  sort_uniquely(traits);
  for (const std::uint32_t each : traits) likeness.traits.push_back({each});
  return likeness;
}

Json to_json(const Likeness& likeness) {
  const auto sample = [](const Traits& traits) {
    std::string text;
    for (const std::uint32_t each : traits) text += format(text.empty() ? "%x" : " %x", each);
    return Json{text};
  };
  // As text, since many readers of JSON would round it.
  return Json::object({{"hash", std::to_string(likeness.hash)},
                       {"size", likeness.size},
                       {"sanitizers", Json::strings(likeness.sanitizers.names())},
                       {"traits", Json::array(likeness.traits, sample)},
                       {"vague", likeness.vague}});
}

Sanitizers sanitizers_from_json(const Json& names) {
  return Sanitizers::parse(join(names.texts(), ",")).value_or(Sanitizers{});
}

Likeness likeness_from_json(const Json& json) {
  Likeness likeness{.size = json["size"].number(), .vague = json["vague"].number() != 0};
  const std::string& hash = json["hash"].text();
  std::from_chars(hash.data(), hash.data() + hash.size(), likeness.hash);
  likeness.sanitizers = sanitizers_from_json(json["sanitizers"]);
  for (const Json& sample : json["traits"].items()) {
    Traits& traits = likeness.traits.emplace_back();
    for_each_piece(sample.text(), " ", [&](std::string_view word) {
      std::from_chars(word.data(), word.data() + word.size(), traits.emplace_back(), 16);
    });
  }
  return likeness;
}

Program::Program(const fs::path& path) {
  try {
    const Bytes bytes = read_file(path);
    likeness_ = {.hash = fnv1a(bytes), .size = bytes.size(), .sanitizers = sanitizers_of(path)};
  } catch (const UserError&) {
    return;
  }
  const ElfFile elf{path};
  // Every harness holds it, and would seem as large as any other.
  likeness_.size -= elf.section(".beagle.engine").size();
  std::set<std::string> sources;
  std::set<std::string> scopes;
  for_each_piece(elf.section(wire::kSourceMapSection), "\n", [&](std::string_view line) {
    if (line.starts_with("file ") && !line.starts_with("file /usr/include/")) sources.emplace(line.substr(5));
    if (line.starts_with("scope ")) scopes.emplace(line.substr(line.rfind(' ') + 1));
  });
  Traits files;
  Traits functions;
  Traits statements;
  Traits strings;
  for (const std::string& source : sources) {
    files.push_back(trait(source));
    traits_.push_back(trait(fs::path{source}.filename().native()));
    if (sources.size() <= kFewFiles) add_statements(statements, source);
  }
  for (const std::string& scope : scopes) add_function(functions, demangled(scope));
  // Symbols also name the functions of the libraries and runtimes that were linked in.
  for (const ElfFile::Symbol& symbol : elf.functions())
    add_function(scopes.empty() && likeness_.sanitizers.empty() ? functions : traits_,
                 demangled(symbol.name));
  const std::string names = elf.section(".strtab");
  add_strings(traits_, names);
  for_each_piece(names, {"\0", 1}, [&](std::string_view name) {
    if (sources.empty() && is_users_source(name)) files.push_back(trait(name));
  });
  for (const char* name : {".rodata", ".dynstr"}) add_strings(strings, elf.section(name));
  // All that there is to a script.
  if (strings.empty()) files.push_back(trait(path.native()));
  likeness_.vague = files.empty() && functions.empty();

  for (Traits* kind : {&files, &functions, &statements, &strings}) {
    sort_uniquely(*kind);
    traits_.insert(traits_.end(), kind->begin(), kind->end());
    kind->resize(std::min(kind->size(), kSampleSize));
    if (!kind->empty() && (kind != &strings || likeness_.vague)) likeness_.traits.push_back(*kind);
  }
  sort_uniquely(traits_);
}

std::optional<std::string> Program::unlike(const Likeness& earlier) const {
  if (earlier.hash != 0 && earlier.hash == likeness_.hash) return std::nullopt;
  const auto kept = [&](const Traits& sample) {
    const auto shared = [&](std::uint32_t each) { return std::ranges::binary_search(traits_, each); };
    return 2 * static_cast<std::size_t>(std::ranges::count_if(sample, shared)) >= sample.size();
  };
  const bool near = likeness_.size < earlier.size * 3 / 2 && earlier.size < likeness_.size * 3 / 2;
  if (!earlier.traits.empty() && (std::ranges::none_of(earlier.traits, kept) || (earlier.vague && !near)))
    return "is another program than the one that was tested";
  for (const Sanitizer each : kAllSanitizers) {
    if (earlier.sanitizers.has(each) && !likeness_.sanitizers.cover({each}))
      return "lacks the -fsanitize=" + std::string{name_of(each)} + " of the build that was tested";
  }
  return std::nullopt;
}

}  // namespace beagle
