// Coverage from plain clang's inline 8-bit counters. Each file keeps them in its own data, beside other
// things, so they cannot be shared with the fuzzer and are moved into the map after each run.

#include <sys/mman.h>

#include <csignal>
#include <initializer_list>

#include "llvm_mode/driver/driver.h"
#include "llvm_mode/libfuzzer/hooks.h"
#include "llvm_mode/runtime/connection.h"
#include "llvm_mode/runtime/modules.h"
#include "llvm_mode/runtime/private_counters.h"
#include "llvm_mode/runtime/system.h"

extern "C" {
[[gnu::weak]] void __sanitizer_set_death_callback(void (*callback)());
/// glibc's other name for sigaction(), which a sanitizer does not refuse.
[[gnu::weak]] int __sigaction(int, const struct sigaction*, struct sigaction*) noexcept;

const char __beagle_replaces_libfuzzer[] = BEAGLE_LIBFUZZER_SIGNATURE;
}

namespace beagle::runtime {
namespace {

struct Counters {
  std::uint8_t* own;
  std::uint8_t* in_map;
  std::uint32_t count;
};

/// As many files as libFuzzer takes.
constexpr std::size_t kMostFiles = 4096;
Counters files[kMostFiles];
std::size_t file_count;
std::uint64_t spare_ticks;
std::uint64_t* ticks_in_map = &spare_ticks;

void add_file(std::uint8_t* first, std::uint32_t count) {
  // Each of a file's objects may announce all of its counters.
  if (file_count == kMostFiles || (file_count > 0 && files[file_count - 1].own == first)) return;
  wire::Module module{wire::kModuleVersion, count, 0, nullptr, ticks_in_map, &hooks::logging};
  register_module(module, address_of(first));
  if (module.counters == nullptr) return;
  ticks_in_map = module.ticks;
  files[file_count++] = {first, module.counters, count};
}

void move(const Counters& file) {
  using Vector [[gnu::vector_size(16), gnu::aligned(1), gnu::may_alias]] = std::uint64_t;
  constexpr std::uint32_t kStride = 4 * sizeof(Vector);
  std::uint32_t at = 0;
  for (; at + kStride <= file.count; at += kStride) {
    auto* const own = reinterpret_cast<Vector*>(file.own + at);
    const Vector any = own[0] | own[1] | own[2] | own[3];
    if ((any[0] | any[1]) == 0) continue;
    for (int part = 0; part < 4; ++part) {
      reinterpret_cast<Vector*>(file.in_map + at)[part] = own[part];
      own[part] = Vector{};
    }
  }
  for (; at < file.count; ++at) {
    file.in_map[at] |= file.own[at];
    file.own[at] = 0;
  }
}

void on_fatal_signal(int signal) {
  move_private_counters();
  sys(SYS_kill, sys(SYS_getpid), signal);
}

}  // namespace

void move_private_counters() {
  for (std::size_t index = 0; index < file_count; ++index) move(files[index]);
  *ticks_in_map += hooks::ticks;
  hooks::ticks = 0;
}

void clear_private_counters() {
  for (std::size_t index = 0; index < file_count; ++index) zero_bytes(files[index].own, files[index].count);
  hooks::ticks = 0;
}

// Failing at any of this costs only the coverage of a run that dies, by which findings are told apart.
bool watch_private_counters() {
  if (file_count == 0) return false;
  if (__sanitizer_set_death_callback != nullptr) __sanitizer_set_death_callback(move_private_counters);
  constexpr std::size_t kStackSize = 64U << 10;
  if (stack_t stack{}; sys(SYS_sigaltstack, nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0) {
    stack = {map_own_memory(kStackSize, PROT_READ | PROT_WRITE), 0, kStackSize};
    if (stack.ss_sp != nullptr) sys(SYS_sigaltstack, &stack, nullptr);
  }
  const auto set_action = __sigaction != nullptr ? __sigaction : sigaction;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGXCPU}) {
    static struct sigaction action;
    if (set_action(signal, nullptr, &action) < 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = on_fatal_signal;
    action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
    set_action(signal, &action, nullptr);
  }
  return true;
}

}  // namespace beagle::runtime

extern "C" {

void __sanitizer_cov_8bit_counters_init(std::uint8_t* first, const std::uint8_t* end) {
  beagle::runtime::add_file(first, static_cast<std::uint32_t>(end - first));
}

/// The table of each counter's address only serves libFuzzer's own reports.
void __sanitizer_cov_pcs_init(const std::uintptr_t* /*first*/, const std::uintptr_t* /*end*/) {}
}
