#include "llvm_mode/checking/recipe.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "llvm_mode/checking/flags.h"
#include "llvm_mode/wrapper/macros.h"

namespace beagle::checking {
namespace {

/// Each fault must keep its own line and its callers, so code that looks alike is not merged.
constexpr const char* kCommonFlags =
    "-c -w -Wno-everything -fno-temp-file -gline-tables-only -fno-omit-frame-pointer "
    "-fno-optimize-sibling-calls"
    " -fno-stack-protector -U_FORTIFY_SOURCE -mllvm -enable-tail-merge=false -mllvm "
    "-simplifycfg-sink-common=false"
    " -mllvm -simplifycfg-hoist-common=false";

std::string joined(const std::vector<std::string>& words, char separator) {
  std::string text;
  for (const std::string& word : words) text += separator + word;
  return text.erase(0, 1);
}

void append(Arguments& to, const Arguments& more) { to.insert(to.end(), more.begin(), more.end()); }

bool has_sanitizer(const Program& program, const std::string& sanitizer) {
  const Binary& main = program.main();
  if (sanitizer == "address") return main.holds("__asan_init");
  if (sanitizer == "memory") return main.holds("__msan_init");
  if (sanitizer == "thread") return main.holds("__tsan_init");
  if (sanitizer == "leak") return main.holds("__asan_init") || main.holds("__lsan_init");
  // The other sanitizers' runtimes hold this one's, used or not.
  return std::ranges::any_of(main.units, &Record::has_undefined_checks);
}

}  // namespace

std::string Recipe::name() const { return joined(sanitizers, '+'); }

bool Recipe::has(std::string_view sanitizer) const { return std::ranges::count(sanitizers, sanitizer) > 0; }

std::vector<std::string> Recipe::runtimes() const {
  std::vector<std::string> names;
  for (const std::string& sanitizer : sanitizers)
    names.push_back(sanitizer == "undefined" ? "ubsan_standalone" : sanitizer.front() + std::string{"san"});
  return names;
}

Arguments Recipe::sanitizer_flags() const {
  Arguments flags{"-fsanitize=" + joined(sanitizers, ','), "-fsanitize-recover=all"};
  // These two give false reports unless all code has run-time types.
  if (has("undefined")) flags.emplace_back("-fno-sanitize=vptr,function");
  // It would report AddressSanitizer's overflows a second time, with less to say.
  if (has("undefined") && has("address")) flags.emplace_back("-fno-sanitize=object-size");
  return flags;
}

Arguments Recipe::link_flags() const {
  // Only AddressSanitizer's runtime holds both of these.
  if (has("undefined") && has("leak")) return {"-fsanitize=address"};
  return sanitizer_flags();
}

Arguments Recipe::compile_arguments(const Record& unit, const std::filesystem::path& support) const {
  Arguments arguments = wrapper::macro_definitions({.cxx = unit.cxx});
  std::string level;
  for (const Option& option : options_of(unit.arguments)) {
    if (option.name.starts_with("-O")) {
      level = option.name;
    } else if (option.name == "-include") {
      // Past the driver, which would take a precompiled header in its place.
      append(arguments, {"-Xclang", option.name, "-Xclang", *option.value});
    } else if (option.name != "-include-pch") {
      arguments.push_back(option.name);
      if (option.value) arguments.push_back(*option.value);
    }
  }
  arguments.emplace_back(level == "-O0" ? "-O0" : "-O1");
  append(arguments, split(kCommonFlags, ' '));
  append(arguments, sanitizer_flags());
  arguments.push_back("-fpass-plugin=" + (support / "beagle-size-limit.so").string());
  // The checking build has its own of these hooks. Those for options call the program's.
  for (const char* const name : {"asan", "lsan", "msan", "tsan", "ubsan"})
    arguments.push_back(format("-D__%s_default_options=__beagle_programs_%s_options", name, name));
  arguments.emplace_back("-D__asan_on_error=__beagle_programs_on_error");
  // Else glibc's headers make getc_unlocked() read a buffer that only libc has written.
  if (has("memory")) arguments.emplace_back("-D__NO_INLINE__=1");
  if (!unit.language.empty()) arguments.push_back("-x" + unit.language);
  arguments.push_back((matches(unit.source, "-* @*") ? "./" : "") + unit.source);
  return arguments;
}

Recipe Recipe::lacking_in(const Program& program) const {
  Recipe rest = *this;
  std::erase_if(rest.sanitizers,
                [&](const std::string& sanitizer) { return has_sanitizer(program, sanitizer); });
  // The campaign's own AddressSanitizer reports neither leaks nor huge allocations, and that runtime does.
  if (has("address") && !rest.has("address") && rest.has("undefined")) rest.sanitizers.emplace_back("leak");
  return rest;
}

std::vector<Recipe> recipes_for(std::string_view list) {
  const std::vector<std::string> names = split(list, ',');
  const auto unknown = std::ranges::find_if(names, [](const std::string& name) {
    return !matches(name, "auto address undefined memory leak thread");
  });
  if (names.empty() || unknown != names.end()) {
    throw UserError{
        {.problem = "Cannot make a checking build for " + quote(names.empty() ? "" : *unknown) + ".",
         .cause = "There is no such sanitizer.",
         .remedy = "Give --sanitizers auto, or some of address, undefined, memory, leak and thread."}};
  }
  const auto is_named = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
  const auto is_wanted = [&](std::string_view name) {
    return is_named(name) || (is_named("auto") && name != "thread");
  };
  std::vector<Recipe> recipes;
  for (const char* const group : {"address undefined leak", "memory", "thread"}) {
    Recipe recipe;
    for (const std::string& name : split(group, ' ')) {
      if (!is_wanted(name) || (name == "leak" && recipe.has("address"))) continue;
      recipe.sanitizers.push_back(name);
      recipe.named |= is_named(name);
    }
    if (!recipe.sanitizers.empty()) recipes.push_back(recipe);
  }
  return recipes;
}

}  // namespace beagle::checking
