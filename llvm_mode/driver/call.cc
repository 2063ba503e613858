#include "llvm_mode/driver/call.h"

#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "llvm_mode/driver/faults.h"
#include "llvm_mode/runtime/sanitizers.h"

extern "C" {
[[gnu::weak]] int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*, std::size_t),
                                                            void (*)(const volatile void*));
[[gnu::weak]] void __msan_scoped_disable_interceptor_checks();
[[gnu::weak]] void __msan_scoped_enable_interceptor_checks();
}

namespace fuzzer::driver {
namespace {

Test harness;
std::uint64_t calls;
bool guards_input, counts_blocks;
std::size_t allocation_limit = SIZE_MAX;
/// Threads may lose a count, which at worst costs or spares one look for a leak.
volatile long blocks;

void next_call_number() { __atomic_store_n(&calls, calls + 1, __ATOMIC_RELAXED); }
bool in_call() { return call_number() % 2 != 0; }

void on_allocation(const volatile void* /*block*/, std::size_t size) {
  blocks = blocks + 1;
  if (size < allocation_limit) return;
  allocation_limit = SIZE_MAX;
  const InDriver in_driver;
  char what[64];
  std::snprintf(what, sizeof what, "out-of-memory (malloc(%zu))", size);
  fail(Fault::kOutOfMemory, what);
}

void watch_allocator() {
  static bool watching;
  if (watching || __sanitizer_install_malloc_and_free_hooks == nullptr) return;
  watching = __sanitizer_install_malloc_and_free_hooks(
                 on_allocation, [](const volatile void*) { blocks = blocks - 1; }) != 0;
}

void on_exit() {
  if (in_call()) fail(Fault::kError, "fuzz target exited");
}

/// As libFuzzer, it looks only at both ends of a long input.
bool is_unchanged(const std::uint8_t* copy, const std::uint8_t* data, std::size_t size) {
  const std::size_t end = size < 32 ? size : 32;
  std::uint8_t differences = 0;
  for (std::size_t at = 0; at < end; ++at)
    differences |=
        static_cast<std::uint8_t>((copy[at] ^ data[at]) | (copy[size - end + at] ^ data[size - end + at]));
  return differences == 0;
}

}  // namespace

std::uint64_t call_number() { return __atomic_load_n(&calls, __ATOMIC_RELAXED); }

void prepare_calls(Test test) {
  harness = test;
  // A process that the harness forks may well end with exit().
  if (std::atexit(on_exit) != 0 || ::pthread_atfork(nullptr, nullptr, [] { calls += calls % 2; }) != 0)
    std::abort();
}

void heed_limits(const wire::libfuzzer::Flags& flags) {
  guards_input = true;
  const long megabytes = flags.malloc_limit_mb != 0 ? flags.malloc_limit_mb : flags.rss_limit_mb;
  if (megabytes > 0 && megabytes <= INT32_MAX) allocation_limit = static_cast<std::size_t>(megabytes) << 20;
  watch_allocator();
  count_blocks_if(flags.detect_leaks != 0);
}

void count_blocks_if(bool wanted) {
  counts_blocks = wanted && can_check_for_leaks();
  if (counts_blocks) watch_allocator();
}

Call call_harness(const std::uint8_t* data, std::size_t size) {
  // AddressSanitizer would allow one byte of an empty block. So an empty input is the end of a forbidden one.
  constexpr std::size_t kGranule = 8;
  auto* const block = static_cast<std::uint8_t*>(std::malloc(size > 0 ? size : kGranule));
  if (block == nullptr) std::abort();
  std::memcpy(block, data, size);
  runtime::mark_initialised(block, size);
  if (size == 0) runtime::forbid_access(block, kGranule);

  blocks = 0;
  next_call_number();
  int verdict = 0;
  {
    const InHarness in_harness{2};
    verdict = harness(size > 0 ? block : block + kGranule, size);
  }
  if (in_call()) next_call_number();
  const bool unfreed = counts_blocks && blocks > 0;
  if (guards_input && !is_unchanged(block, data, size))
    fail(Fault::kError, "fuzz target overwrites its const input");
  std::free(block);
  return {.rejected = verdict == -1, .unfreed = unfreed};
}

InDriver::InDriver() {
  if (__msan_scoped_disable_interceptor_checks != nullptr) __msan_scoped_disable_interceptor_checks();
}

InDriver::~InDriver() {
  if (__msan_scoped_enable_interceptor_checks != nullptr) __msan_scoped_enable_interceptor_checks();
}

InHarness::InHarness(std::size_t arguments) {
  if (__msan_scoped_enable_interceptor_checks != nullptr) __msan_scoped_enable_interceptor_checks();
  runtime::mark_arguments_valid(arguments);
}

InHarness::~InHarness() {
  if (__msan_scoped_disable_interceptor_checks != nullptr) __msan_scoped_disable_interceptor_checks();
}

}  // namespace fuzzer::driver
