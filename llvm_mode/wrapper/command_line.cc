#include "llvm_mode/wrapper/command_line.h"

#include <algorithm>

#include "base/error.h"
#include "llvm_mode/wrapper/macros.h"

namespace beagle::wrapper {
namespace {

/// The entry points of base/wire/module.h and comparisons.h, and those for trace-pc-guard.
constexpr const char* kExports[] = {"__beagle_register_module",
                                    "__afl_manual_init",
                                    "__afl_persistent_loop",
                                    "__beagle_input_buffer",
                                    "__beagle_input_length",
                                    "__beagle_need_lazy_binding",
                                    "__beagle_log_integers",
                                    "__beagle_log_switch",
                                    "__beagle_log_bytes",
                                    "__beagle_log_wide",
                                    "__beagle_log_cell",
                                    "__sancov_lowest_stack",
                                    "__sanitizer_cov_trace_pc_guard",
                                    "__sanitizer_cov_trace_pc_guard_init",
                                    "__sanitizer_cov_trace_pc_indir"};

void append(Arguments& to, const Arguments& more) { to.insert(to.end(), more.begin(), more.end()); }

/// Configure's probes take any warning for a failure, so clang must not remark on a flag of ours.
void append_quietly(Compiler compiler, Arguments& to, const Arguments& more) {
  if (more.empty() || compiler.gcc) return append(to, more);
  to.emplace_back("--start-no-unused-arguments");
  append(to, more);
  to.emplace_back("--end-no-unused-arguments");
}

Arguments coverage_flags(Compiler compiler, const std::filesystem::path& support) {
  // A block is known by its call's return address, which a tail call would lose.
  if (compiler.gcc) return {"-fsanitize-coverage=trace-pc,trace-cmp", "-fno-optimize-sibling-calls"};
  // Clang passes on no_sanitize("coverage") only under some coverage option. Alone, this one adds no code.
  return {"-fpass-plugin=" + (support / kPassFile).string(), "-Xclang", "-fsanitize-coverage-indirect-calls"};
}

/// These go before the user's flags, which can therefore override them.
Arguments compiler_flags(Compiler compiler, const Invocation& invocation, const Settings& settings,
                         const std::filesystem::path& support) {
  Arguments flags = macro_definitions(compiler);
  // With -flto, GCC instruments while it links.
  if (invocation.compiles || compiler.gcc) append(flags, coverage_flags(compiler, support));
  if (!invocation.compiles) return flags;  // An assembly file may still use the preprocessor.
  if (!settings.dont_optimize) flags.emplace_back("-g");
  const bool default_level = invocation.optimisation.empty() && !settings.dont_optimize;
  if (default_level) flags.emplace_back("-O3");
  if (settings.harden) {
    flags.emplace_back("-fstack-protector-all");
    // Without optimisation glibc fortifies nothing, and warns.
    const bool optimises = invocation.optimisation.empty() ? default_level : invocation.optimisation != "-O0";
    if (optimises && !invocation.sets_fortify) flags.emplace_back("-D_FORTIFY_SOURCE=2");
  }
  if (settings.no_builtin) {
    for (const std::string name :
         {"strcmp", "strncmp", "strcasecmp", "strncasecmp", "memcmp", "bcmp", "strstr"}) {
      flags.push_back("-fno-builtin-" + name);
    }
  }
  return flags;
}

/// Clang's runtime does not start in a static program, and clang leaves it out of libraries.
bool can_link_ubsan(Compiler compiler, const Invocation& invocation, const Settings& settings) {
  if (settings.lacks_ubsan_runtime) return false;
  if (invocation.product == Product::kUnlinked) return true;
  if (invocation.product == Product::kLibrary && !compiler.gcc) return !invocation.forbids_undefined;
  return !invocation.omits_libraries && (compiler.gcc || !invocation.links_statically);
}

Arguments ubsan_flags(Compiler compiler, bool with_runtime) {
  if (!with_runtime)
    return {"-fsanitize=undefined",
            compiler.gcc ? "-fsanitize-undefined-trap-on-error" : "-fsanitize-trap=undefined"};
  // These checks need run-time types in all of the code, and a C++ linker.
  return {"-fsanitize=undefined", compiler.gcc ? "-fno-sanitize=vptr" : "-fno-sanitize=vptr,function",
          "-fno-sanitize-recover=undefined"};
}

Arguments sanitizer_flags(Compiler compiler, const Invocation& invocation, const Settings& settings) {
  if (compiler.gcc && (settings.msan || settings.cfisan)) {
    throw UserError{{.problem = std::string{"afl-gcc cannot honour "} +
                                (settings.msan ? "AFL_USE_MSAN." : "AFL_USE_CFISAN."),
                     .cause = "GCC has no such sanitizer.",
                     .remedy = "Use afl-cc and afl-c++."}};
  }
  Arguments flags;
  if (settings.asan) flags.emplace_back("-fsanitize=address");
  if (settings.msan) flags.emplace_back("-fsanitize=memory");
  if (settings.tsan) flags.emplace_back("-fsanitize=thread");
  if (settings.lsan) flags.emplace_back("-fsanitize=leak");
  if (settings.ubsan) append(flags, ubsan_flags(compiler, can_link_ubsan(compiler, invocation, settings)));
  if (settings.cfisan) append(flags, {"-fsanitize=cfi", "-flto", "-fvisibility=hidden"});
  if (!flags.empty()) flags.emplace_back("-fno-omit-frame-pointer");
  return flags;
}

/// -Xlinker keeps each file in its place on the link line, whatever -x the user gave.
Arguments runtime_flags(const Invocation& invocation, const std::filesystem::path& support) {
  if (invocation.narrow_pointers) {
    throw UserError{{.problem = "Cannot link a 32-bit program.",
                     .cause = "Beagle's runtime is built for 64-bit programs only.",
                     .remedy = "Build without -m32 and -mx32."}};
  }
  Arguments flags;
  // A static program has no libraries, and would crash while it relocates an exported thread-local variable.
  if (!invocation.links_statically) {
    for (const std::string symbol : kExports) flags.push_back("-Wl,--export-dynamic-symbol=" + symbol);
  }
  if (invocation.wants_driver) {
    // The harness may lie in an archive, which the linker has passed by the time it reads the driver.
    append(flags, {"-Wl,--undefined=LLVMFuzzerTestOneInput", "-Xlinker", support / "libAFLDriver.a"});
  }
  // Last, so that its constructor starts the fork server after the program's own have run.
  if (!invocation.names_engine) append(flags, {"-Xlinker", support / "beagle-rt.o"});
  // libFuzzer brings these, and builds have come to rely on that. Clang reads the first as its own C++
  // library.
  if ((invocation.wants_driver || invocation.names_engine) && !invocation.omits_libraries)
    append(flags, {"-Wl,--push-state,--as-needed", "-lstdc++", "-lm", "-lpthread", "-Wl,--pop-state"});
  return flags;
}

Arguments linker_flags(Compiler compiler, const Invocation& invocation, const Settings& settings,
                       const std::filesystem::path& support) {
  Arguments flags;
  const bool links = invocation.product != Product::kUnlinked && !invocation.relocatable;
  if (links && !invocation.narrow_pointers) {
    // A static program is not bound, and the compiler's own archives come too late to find the wrapper.
    if (!invocation.links_statically) flags.emplace_back("-Wl,--wrap=dlopen");
    // lld sends these runtimes' mention of their own dlopen() to the wrapper, but does not fetch that for it.
    if (settings.msan || settings.tsan || invocation.wants_msan_or_tsan)
      flags.emplace_back("-Wl,--undefined=__wrap_dlopen");
    if (settings.ubsan && !can_link_ubsan(compiler, invocation, settings))
      append(flags, {"-Xlinker", support / "libbeagle-ubsan-traps.a"});
    append(flags, {"-Xlinker", support / "libbeagle-callbacks.a"});
  }
  if (invocation.product == Product::kExecutable) append(flags, runtime_flags(invocation, support));
  return flags;
}

}  // namespace

Arguments compiler_arguments(Compiler compiler, const Invocation& invocation, const Settings& settings,
                             const std::filesystem::path& support) {
  if (invocation.product == Product::kNothing || invocation.foreign) return invocation.arguments;
  Arguments arguments;
  append_quietly(compiler, arguments, compiler_flags(compiler, invocation, settings, support));
  append_quietly(compiler, arguments, sanitizer_flags(compiler, invocation, settings));
  // Ahead of the archive's copy, which then stays out. A checking build puts another runtime in this place.
  if (invocation.names_engine && invocation.product == Product::kExecutable)
    append(arguments, {"-Xlinker", support / "beagle-rt.o"});
  append(arguments, invocation.arguments);
  // A fortified call goes to a function that the sanitizers do not intercept. Clang puts -Wp after every -D.
  if (settings.asan || settings.msan) append_quietly(compiler, arguments, {"-Wp,-U_FORTIFY_SOURCE"});
  // The linker takes from a static libc only what the files before it need.
  auto place = invocation.omits_libraries ? std::ranges::find(arguments, "-lc") : arguments.end();
  if (place != arguments.end() && place[-1] == "-Xlinker") --place;
  const Arguments linking = linker_flags(compiler, invocation, settings, support);
  arguments.insert(place, linking.begin(), linking.end());
  return arguments;
}

}  // namespace beagle::wrapper
