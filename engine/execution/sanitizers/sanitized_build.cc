#include "engine/execution/sanitizers/sanitized_build.h"

#include <algorithm>
#include <cstring>

#include "base/elf_file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/wire/checking.h"
#include "base/wire/sanitizers.h"

namespace beagle {
namespace {

constexpr std::string_view kUndefinedHandler = "__ubsan_handle_";

bool mentions(const Bytes& file, std::string_view text) {
  return ::memmem(file.data(), file.size(), text.data(), text.size()) != nullptr;
}

}  // namespace

SanitizedBuild SanitizedBuild::of(const std::filesystem::path& program, const Bytes& contents) {
  using namespace std::string_view_literals;
  SanitizedBuild build;
  if (!as_text(contents).starts_with("\177ELF")) return build;
  Sanitizers& found = build.sanitizers;
  if (mentions(contents, "__asan_init\0"sv)) found.add(Sanitizer::kAddress);
  if (mentions(contents, "__msan_init\0"sv)) found.add(Sanitizer::kMemory);
  if (mentions(contents, "__tsan_init\0"sv)) found.add(Sanitizer::kThread);
  if (found.empty() && (mentions(contents, "__lsan_init\0"sv) || mentions(contents, "\0liblsan.so"sv)))
    found.add(Sanitizer::kLeak);
  if (found.empty() && mentions(contents, kUndefinedHandler)) found.add(Sanitizer::kUndefined);
  if (found.empty()) return build;

  build.recovers = mentions(contents, BEAGLE_CHECKING_SIGNATURE);
  // Clang links a sanitizer's whole runtime, so a name says nothing unless something calls it.
  const ElfFile file{program};
  const auto matters = [](std::string_view name) {
    return name == "mprotect" || name.starts_with("__lsan_do_") || name.starts_with(kUndefinedHandler);
  };
  for (const std::string& name : file.called_functions(matters)) {
    // Each of those runtimes has a weak reference to one handler.
    if (name.starts_with(kUndefinedHandler) && !name.ends_with("cfi_bad_type"))
      found.add(Sanitizer::kUndefined);
    build.protects_pages |= name == "mprotect";
    build.checks_leaks |= name.starts_with("__lsan_do_") && found.can_detect_leaks();
  }
  // The runtimes' own definitions of these are weak.
  for (const ElfFile::Symbol& function : file.functions()) {
    if (function.weak || !function.name.starts_with("__")) continue;
    build.has_options |= function.name.ends_with(build.recovers ? "san_options" : "san_default_options");
    build.has_suppressions |= function.name.ends_with("san_default_suppressions");
  }
  build.has_suppressions |= build.has_options && mentions(contents, "suppressions=");
  build.restores_signals = mentions(contents, BEAGLE_DEFAULT_SIGNALS_SIGNATURE);
  return build;
}

SanitizedBuild SanitizedBuild::of(const std::filesystem::path& program) {
  try {
    return of(program, read_file(program));
  } catch (const UserError&) {
    return {};
  }
}

int SanitizedBuild::exit_code() const { return sanitizers.has(Sanitizer::kLeak) || checks_leaks ? 23 : 86; }

bool SanitizedBuild::exit_code_is_crash() const {
  return sanitizers.has(Sanitizer::kMemory) || sanitizers.has(Sanitizer::kLeak) || checks_leaks;
}

}  // namespace beagle
