#include "qemu_mode/plugin/shim_service.h"

#include <unistd.h>

#include <cstring>

#include "llvm_mode/runtime/batch_cursor.h"
#include "llvm_mode/runtime/system.h"
#include "qemu_mode/plugin/edges.h"
#include "qemu_mode/plugin/guest.h"
#include "qemu_mode/plugin/lessons.h"
#include "qemu_mode/plugin/life.h"
#include "qemu_mode/requests.h"

namespace beagle::qemu::shim_service {
namespace {

/// The shim is for x86-64.
constexpr std::int64_t kSignalReturn = 15;
constexpr std::int64_t kExitGroup = 231;
constexpr char kSystemCallInstruction[] = {0x0f, 0x05};

std::uint64_t interrupt_at;

/// Where the system call that ends this thread's block ends. Other ways into the kernel leave it 0.
[[gnu::tls_model("initial-exec")]] thread_local std::uint64_t coming_site;
/// 0 until the guard is raised.
std::uint64_t allowed_site;

runtime::BatchCursor cursor;
std::uint32_t position_at_snapshot;
const char* heap_end_at_snapshot;

void on_calling_block(unsigned /*cpu*/, void* site) { coming_site = runtime::address_of(site); }

std::uint64_t next_input(const runtime::Connection& fuzzer) {
  const runtime::Input input = cursor.next(fuzzer);
  edges::set_position(position_at_snapshot);
  life::emulation().translations = 0;
  return std::uint64_t{input.size} << 32 | static_cast<std::uint64_t>(input.data - fuzzer.orders->inputs);
}

const char* heap_end() { return static_cast<const char*>(::sbrk(0)); }

/// QEMU 7.2 gives each new mapping a new address, and keeps a record of every page that the guest ever had.
/// Only a new looper is rid of those.
void retire_if_swollen() {
  if (heap_end() - heap_end_at_snapshot < life::kQemuGrowth / 2) return;
  cursor.retire();
  runtime::exit_process(0);
}

std::uint64_t answer(Request request, std::uint64_t first, std::uint64_t second) {
  const runtime::Connection& fuzzer = *runtime::connection();
  switch (request) {
    case Request::kAddCode:
      lessons::add_lasting_code({first, second});
      break;
    case Request::kReachForkPoint:
      return life::reach_fork_point();
    case Request::kBeginChild:
      life::emulation().translations = 0;
      life::begin_running();
      break;
    case Request::kNextColdBlock:
      return lessons::next_cold_block();
    case Request::kInterruptAt:
      interrupt_at = first;
      break;
    case Request::kMappingStart:
      return mapping_start(first);
    case Request::kCallSite:
      return lessons::call_site(first);
    case Request::kIsCovered:
      return edges::covers(first) ? 1 : 0;
    case Request::kRaiseGuard:
      allowed_site = first;
      break;
    case Request::kWillRetry:
      edges::will_retry(first);
      break;
    case Request::kKeepPrefixCoverage:
      cursor.keep_prefix_coverage(fuzzer);
      position_at_snapshot = edges::position();
      heap_end_at_snapshot = heap_end();
      break;
    case Request::kNextInput:
      return next_input(fuzzer);
    case Request::kFinishRun:
      cursor.finish_run(fuzzer, static_cast<wire::Ending>(first), static_cast<int>(second));
      retire_if_swollen();
      break;
    case Request::kRetire:
      cursor.retire();
      break;
  }
  return 0;
}

/// The call cannot be prevented, except by ending the process. The fuzzer then gives the input to a fresh
/// one, and the next looper knows the site.
void stop_looper(std::int64_t number, bool learnt) {
  if (!learnt) runtime::connection()->report->obstacle = static_cast<std::int32_t>(number);
  runtime::exit_process(1);
}

}  // namespace

bool start() { return lessons::reserve() && runtime::BatchCursor::reserve(); }

void on_translation(Block* block) {
  const CodeBytes last = last_instruction(block);
  if (last.size == sizeof kSystemCallInstruction &&
      std::memcmp(last.bytes, kSystemCallInstruction, last.size) == 0) {
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_calling_block, kNoRegisters, runtime::pointer(last.end));
  }
  const std::uint64_t address = qemu_plugin_tb_vaddr(block);
  if (life::is_running()) return lessons::translated_in_child(address);
  lessons::translated_in_server(address);
  if (address != interrupt_at) return;
  interrupt_at = 0;
  // A block looks for pending signals before its first instruction.
  if (std::raise(kWarmingSignal) != 0) runtime::exit_process(1);
}

void on_system_call(std::int64_t number, const std::uint64_t (&arguments)[4]) {
  const std::uint64_t site = coming_site;
  coming_site = 0;
  if (number == kRequestCall) {
    const std::uint64_t result = answer(static_cast<Request>(arguments[0]), arguments[2], arguments[3]);
    std::memcpy(in_host(arguments[1]), &result, sizeof result);
    return;
  }
  const bool guarded = allowed_site != 0;
  // Returning from a signal handler needs the handler's own stack pointer, so it cannot be done for it.
  if (!life::is_running() || number == kSignalReturn || (guarded && site == allowed_site)) return;
  const bool learnt = lessons::add_call_site(site);
  if (guarded) stop_looper(number, learnt);
  // QEMU would first take its cache apart, and so copy every page of it that the server has warmed.
  if (number == kExitGroup) runtime::exit_process(static_cast<int>(arguments[0]));
}

}  // namespace beagle::qemu::shim_service
