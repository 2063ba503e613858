#include "llvm_mode/wrapper/macros.h"

#include "base/wire/module.h"

namespace beagle::wrapper {
namespace {

/// `code`, exempt from whatever warnings of clang's the user has turned into errors.
std::string unwarned(const std::string& code) {
  return R"(_Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Weverything\"") )" + code +
         R"( _Pragma("clang diagnostic pop"))";
}

/// An expression that calls the runtime. It needs no header, and finds the function by C's name even inside a
/// C++ method or namespace.
std::string runtime_call(Compiler compiler, const std::string& result, const std::string& function,
                         const std::string& parameter, const std::string& argument,
                         const std::string& preamble = {}) {
  const std::string alias = function + "_entry";
  const std::string call = preamble + alias + '(' + argument + ");";
  if (compiler.gcc) {
    // GCC misplaces a macro's pragmas, and has warnings for any declaration of a function in a block.
#if defined(__aarch64__)
    const std::string load = "adrp %0, :got:" + function + "; ldr %0, [%0, :got_lo12:" + function + "]";
#else
    const std::string load =
        "mov {" + function + "@GOTPCREL(%%rip), %0|%0, QWORD PTR " + function + "@GOTPCREL[rip]}";
#endif
    return "(__extension__({ " + result + " (*" + alias + ")(" + parameter + "); __asm__(\"" + load +
           R"(" : "=r"()" + alias + ")); " + call + " }))";
  }
  const std::string declaration = result + ' ' + alias + '(' + parameter + ") __asm__(\"" + function +
                                  R"(") __attribute__((__nothrow__, __visibility__("default"))); )";
  return "(__extension__({ " + unwarned(declaration + call) + " }))";
}

/// The volatile store keeps `signature` in the file through --gc-sections and link-time optimisation.
std::string embed(const std::string& signature) {
  return "const char* volatile __afl_signature = \"" + signature + "\"; (void)__afl_signature; ";
}

/// Defines __afl_sharedmem_fuzzing as 1. In an unnamed namespace, a variable would be private to its file.
constexpr const char* kShareInput =
    R"(__asm__(".pushsection .data; .globl __afl_sharedmem_fuzzing; .type __afl_sharedmem_fuzzing, @object; )"
    R"(.size __afl_sharedmem_fuzzing, 4; .balign 4; __afl_sharedmem_fuzzing: .long 1; .popsection");)";

}  // namespace

Arguments macro_definitions(Compiler compiler) {
  return {
      "-D__AFL_COMPILER=1",
      "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION=1",
      "-D__AFL_HAVE_MANUAL_CONTROL=1",
      "-D__AFL_INIT()=" +
          runtime_call(compiler, "void", "__afl_manual_init", "void", "", embed(BEAGLE_DEFERRED_SIGNATURE)),
      "-D__AFL_LOOP(limit)=" + runtime_call(compiler, "int", "__afl_persistent_loop", "unsigned", "limit",
                                            embed(BEAGLE_PERSISTENT_SIGNATURE)),
      // Programs write this one with a semicolon and without.
      std::string{"-D__AFL_FUZZ_INIT()="} + kShareInput +
          (compiler.gcc ? R"( _Pragma("GCC diagnostic ignored \"-Wpedantic\""))"
                        : R"( _Pragma("clang diagnostic ignored \"-Wextra-semi\""))"),
      "-D__AFL_FUZZ_TESTCASE_BUF=" +
          runtime_call(compiler, "unsigned char*", "__beagle_input_buffer", "void", ""),
      "-D__AFL_FUZZ_TESTCASE_LEN=" + runtime_call(compiler, "unsigned", "__beagle_input_length", "void", ""),
      "-D__AFL_LEAK_CHECK()=" + runtime_call(compiler, "void", "__beagle_check_leaks", "void", ""),
      "-D__AFL_LSAN_OFF()=" + runtime_call(compiler, "void", "__beagle_ignore_leaks", "void", ""),
      "-D__AFL_LSAN_ON()=" + runtime_call(compiler, "void", "__beagle_heed_leaks", "void", ""),
      // AFL++'s selective coverage: such programs compile, and all of their coverage counts.
      "-D__AFL_COVERAGE()=",
      "-D__AFL_COVERAGE_START_OFF()=",
      "-D__AFL_COVERAGE_ON()=((void)0)",
      "-D__AFL_COVERAGE_OFF()=((void)0)",
      "-D__AFL_COVERAGE_DISCARD()=((void)0)",
      "-D__AFL_COVERAGE_SKIP()=((void)0)",
  };
}

}  // namespace beagle::wrapper
