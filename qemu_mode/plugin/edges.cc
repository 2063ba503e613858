#include "qemu_mode/plugin/edges.h"

#include <cstring>

#include "base/wire/afl.h"
#include "base/wire/qemu.h"
#include "llvm_mode/runtime/system.h"
#include "qemu_mode/plugin/guest.h"

namespace beagle::qemu::edges {
namespace {

enum class State : std::uint8_t { kIdle, kCounting, kRetrying };

State state;
wire::Coverage* coverage;
std::uint32_t map_size;
bool with_libraries;
[[gnu::tls_model("initial-exec")]] thread_local std::uint32_t previous;

void on_block(unsigned /*cpu*/, void* data) {
  if (state != State::kCounting) [[unlikely]] {
    if (state == State::kRetrying) state = State::kCounting;
    return;
  }
  const auto hash = static_cast<std::uint32_t>(runtime::address_of(data));
  std::uint8_t& counter = coverage->counters[hash ^ previous];
  previous = hash >> 1;
  // As in compiled code, a counter sticks at 255. The ticks keep the rest, for the run's cost.
  if (counter == 255) {
    ++coverage->ticks;
  } else {
    ++counter;
  }
}

std::uint64_t mix(std::uint64_t value) {
  constexpr std::uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  value *= kMultiplier;
  value = (value ^ value >> 32) * kMultiplier;
  return value ^ value >> 32;
}

/// What names the block at `address` in every process, or 0 if it is not covered.
std::uint64_t key_of(std::uint64_t address) {
  if (program_code().contains(address)) return address - program_code().start + 1;
  if (!with_libraries) return 0;
  const Origin origin = origin_of(address);
  const char* name = origin.path != nullptr ? std::strrchr(origin.path, '/') : nullptr;
  if (name == nullptr || std::strcmp(++name, wire::kShimName) == 0) return 0;
  std::uint64_t key = origin.address;
  for (; *name != '\0'; ++name) key = mix(key) + static_cast<std::uint8_t>(*name);
  return key | 1;
}

}  // namespace

void prepare(const runtime::Connection& fuzzer, bool cover_libraries) {
  // Code has about one edge in 16 bytes, and a campaign reaches a part of them. A larger map slows each run.
  constexpr std::uint32_t kBytesPerCounter = 8;
  constexpr std::uint32_t kLargestMap = 1U << 21;
  coverage = fuzzer.coverage;
  with_libraries = cover_libraries;
  map_size = wire::afl::kClassicMapSize * (cover_libraries ? 4 : 1);
  const Range code = program_code();
  while (map_size < kLargestMap && map_size < (code.end - code.start) / kBytesPerCounter) map_size *= 2;
  __atomic_store_n(&fuzzer.report->edge_count, wire::pack_edge_count(map_size), __ATOMIC_RELAXED);
}

bool covers(std::uint64_t address) { return key_of(address) != 0; }

void instrument(Block* block) {
  const std::uint64_t key = key_of(qemu_plugin_tb_vaddr(block));
  if (key == 0) return;
  qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, kNoRegisters, runtime::pointer(mix(key) % map_size));
}

void start_counting() { state = State::kCounting; }

void will_retry(std::uint64_t address) {
  if (covers(address)) state = State::kRetrying;
}

std::uint32_t position() { return previous; }

void set_position(std::uint32_t position) { previous = position; }

}  // namespace beagle::qemu::edges
