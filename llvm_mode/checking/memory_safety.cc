#include "llvm_mode/checking/memory_safety.h"

#include <algorithm>

#include "base/elf_file.h"
#include "base/text.h"
#include "llvm_mode/checking/clang.h"
#include "llvm_mode/checking/sentences.h"

namespace beagle::checking {
namespace {

namespace fs = std::filesystem;

/// These write nothing that their caller reads and has not itself initialised, or are variables.
constexpr std::string_view kHarmless =
    // The sanitizer, the linker and Beagle.
    "__msan_* __sanitizer_* __lsan_* __asan_* __beagle_* __afl_* LLVMFuzzer* _GLOBAL_OFFSET_TABLE_ "
    "__dso_handle"
    " __start_* __stop_* _binary_* __libc_start_main _end _edata _etext etext end __executable_start"
    // Processes.
    " abort exit _Exit quick_exit at_quick_exit on_exit raise kill alarm pause sleep usleep nanosleep "
    "sched_yield"
    " getpid getppid getuid geteuid getgid getegid setuid setgid seteuid setegid setsid getpgrp nice system "
    "execv"
    " execve execvp execl execlp sysconf pathconf fpathconf getpagesize getdtablesize setrlimit setrlimit64"
    " unsetenv clock difftime timegm __assert_fail __errno_location __stack_chk_fail __cxa_finalize environ"
    " __environ program_invocation_name program_invocation_short_name __progname timezone daylight tzname"
    " setjmp _setjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk sigaddset sigdelset sigismember"
    " __sysv_signal munmap madvise msync posix_madvise __libc_single_threaded __libc_current_sigrt*"
    // Files.
    " open open64 openat openat64 creat creat64 close dup dup2 dup3 lseek lseek64 access faccessat unlink "
    "unlinkat"
    " remove rename renameat mkdir mkdirat rmdir chdir fchdir chmod fchmod fchmodat chown fchown lchown "
    "fchownat link"
    " linkat symlink symlinkat mkfifo mknod umask utime utimes futimes lutimes utimensat futimens truncate"
    " truncate64 ftruncate ftruncate64 fsync fdatasync sync flock isatty closedir fdopendir dirfd rewinddir"
    " mkstemp mkstemp64 mkstemps mkstemps64 mkostemp mkdtemp mktemp posix_fadvise posix_fadvise64 fcntl "
    "fcntl64"
    // Streams.
    " stdin stdout stderr tmpfile tmpfile64 fileno fileno_unlocked feof feof_unlocked ferror ferror_unlocked"
    " clearerr clearerr_unlocked fgetc fgetc_unlocked getc getc_unlocked _IO_getc getchar getchar_unlocked "
    "ungetc"
    " fputc fputc_unlocked putc putc_unlocked _IO_putc putchar putchar_unlocked fputs_unlocked "
    "fwrite_unlocked"
    " fflush_unlocked fseek fseeko fseeko64 ftell ftello ftello64 rewind flockfile funlockfile __fsetlocking"
    " __fpending __freading perror dprintf vdprintf error error_at_line err errx warn warnx verr verrx vwarn "
    "vwarnx"
    " syslog vsyslog openlog closelog fgetwc getwc ungetwc fputwc putwc putwchar fputws wprintf fwprintf "
    "vfwprintf"
    // Text and numbers.
    " atoi atol atoll atof abs labs llabs div ldiv lldiv rand srand random srandom drand48 lrand48 srand48 "
    "ffs ffsl"
    " isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper "
    "isxdigit"
    " tolower toupper toascii isw* towlower towupper wctype wcwidth wcswidth btowc wctob mblen mbrlen mbsinit"
    " __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __ctype_get_mb_cur_max strcoll strverscmp index "
    "rindex"
    " rawmemchr strsep basename __xpg_basename dirname fnmatch wcsncmp wcscoll wcsrchr wcsstr wmemchr wmemcmp"
    " localeconv nl_langinfo iconv_open iconv_close getopt __posix_getopt optarg optind opterr optopt htons "
    "htonl"
    " ntohs ntohl inet_addr inet_ntoa"
    // Threads.
    " pthread_self pthread_equal pthread_once pthread_exit pthread_detach pthread_getspecific "
    "pthread_setspecific"
    " pthread_key_delete pthread_mutex_* pthread_cond_* pthread_rwlock_* pthread_mutexattr_init"
    " pthread_mutexattr_set* pthread_mutexattr_destroy pthread_attr_init pthread_attr_set* "
    "pthread_attr_destroy"
    // The compiler's arithmetic, and C++ without its library: new, delete, statics and run-time types.
    " __divti3 __udivti3 __modti3 __umodti3 __muloti4 __muldc3 __mulsc3 __divdc3 __divsc3 __powidf2 __powisf2"
    " __float* __fix* __cpu_model _Znwm* _Znam* _ZdlPv* _ZdaPv* _ZSt7nothrow __cxa_guard_* __cxa_pure_virtual"
    " __gxx_personality_v0 __gcc_personality_v0 _Unwind_Resume _ZSt9terminatev __dynamic_cast "
    "_ZTVN10__cxxabiv1*"
    " _ZNSt8ios_base4Init*";

/// Each also with a final 'f' or 'l'.
constexpr std::string_view kArithmetic =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs "
    "fdim"
    " floor fma fmax fmin fmod hypot ilogb ldexp llrint llround log log10 log1p log2 logb lrint lround nan "
    "nearbyint"
    " nextafter pow remainder rint round scalbn sin sinh sqrt tan tanh tgamma trunc finite isinf isnan "
    "__isinf"
    " __isnan __finite __fpclassify __signbit cabs";

/// Intercepted, but they lead to code or memory that the sanitizer knows nothing of.
constexpr std::string_view kMisleading = "dlopen __uflow __underflow";

bool is_harmless(std::string_view name) {
  const bool has_suffix = name.ends_with('f') || name.ends_with('l');
  return matches(name, kHarmless) || matches(name, kArithmetic) ||
         (has_suffix && matches(name.substr(0, name.size() - 1), kArithmetic));
}

std::string doubt_about_code(const std::vector<Part>& parts) {
  std::vector<std::string> names;
  for (const Part& part : parts) {
    names.insert(names.end(), part.inputs.foreign.begin(), part.inputs.foreign.end());
    for (const Unit& unit : part.units) {
      if (!unit.problem.empty()) return unit.problem;
      if (unit.record.has_assembly) names.push_back("the assembly in " + quote(unit.record.source));
    }
  }
  return names.empty() ? "" : "it cannot see into " + some_of(names);
}

}  // namespace

MemorySafety::MemorySafety(const Program& program, const Recipe& recipe, const fs::path& support)
    : program_{program}, understood_{hooked_functions(recipe, support)} {
  constexpr std::string_view kPrefix = "__interceptor_";
  for (const Member& member : members_of(sanitizer_runtime("msan"))) {
    for (const std::string& name : ElfFile::in(member.bytes).definitions(true)) {
      if (name.starts_with(kPrefix)) understood_.insert(name.substr(kPrefix.size()));
    }
  }
  runtime_imports_ = ElfFile{support / "beagle-rt.o"}.imports();
  for (const char* const archive : {"libBeagleFuzzer.a", "libbeagle-callbacks.a"}) {
    for (const Member& member : members_of(support / archive))
      runtime_imports_.merge(ElfFile::in(member.bytes).imports());
  }
}

std::string MemorySafety::doubt_about(const SymbolNames& imports, const SymbolNames& definitions) const {
  std::vector<std::string> unknown;
  for (const std::string& name : imports) {
    if (definitions.contains(name) || is_harmless(name)) continue;
    if (!understood_.contains(name) || matches(name, kMisleading)) unknown.push_back(name);
  }
  if (unknown.empty()) return {};
  std::vector<std::string> libraries;
  for (const Binary& library : program_.others) {
    if (matches(library.name, "libc.so* libm.so* ld-linux* libgcc_s.so*")) continue;
    const SymbolNames offered = library.image.definitions(true);
    if (std::ranges::any_of(unknown, [&](const std::string& name) { return offered.contains(name); }))
      libraries.push_back(quote(library.name));
  }
  if (!libraries.empty()) return "it cannot see into " + some_of(libraries);
  for (std::string& name : unknown) name = printable(demangled(name));
  return "it does not know what is written by " + some_of(unknown);
}

std::string MemorySafety::doubt_before_compiling(const std::vector<Part>& parts) const {
  if (std::string doubt = doubt_about_code(parts); !doubt.empty()) return doubt;
  // Another sanitizer's runtime has imports of its own.
  if (program_.main().holds("__sanitizer_set_report_path")) return {};
  SymbolNames imports;
  SymbolNames definitions = runtime_imports_;
  for (const Part& part : parts) {
    imports.merge(part.binary.image.imports());
    definitions.merge(part.binary.image.definitions(true));
  }
  // Such names come from fortification and from inline functions, and the checking build has neither.
  std::erase_if(
      imports, [](const std::string& name) { return name.starts_with("__") && !name.starts_with("__cxa_"); });
  imports.erase("dlopen");  // lld keeps it for Beagle's wrapper, called or not.
  return doubt_about(imports, definitions);
}

std::string MemorySafety::doubt_after_compiling(const std::vector<Part>& parts) const {
  if (std::string doubt = doubt_about_code(parts); !doubt.empty()) return doubt;
  SymbolNames imports;
  SymbolNames definitions;
  for (const Part& part : parts) {
    for (const Unit& unit : part.units) {
      const MappedFile object{unit.object};
      imports.merge(ElfFile::in(object.bytes()).imports());
      definitions.merge(ElfFile::in(object.bytes()).definitions(true));
    }
    for (const LinkStep& step : part.inputs.steps) {
      if (step.word.text.starts_with("--wrap=")) definitions.insert("__real_" + step.word.text.substr(7));
      for (const Piece& piece : step.pieces) {
        // Data is initialised, and a unit that is needed after all will be compiled too.
        const ElfFile image = ElfFile::in(piece.member.bytes);
        if (!image.has_code() || !piece.units.empty()) definitions.merge(image.definitions(true));
      }
    }
  }
  return doubt_about(imports, definitions);
}

}  // namespace beagle::checking
