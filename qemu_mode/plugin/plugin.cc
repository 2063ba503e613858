// What QEMU calls. A guest without the shim gets its fork server here.

#include <cstdio>

#include "llvm_mode/runtime/connection.h"
#include "llvm_mode/runtime/fork_server.h"
#include "qemu_mode/plugin/edges.h"
#include "qemu_mode/plugin/guest.h"
#include "qemu_mode/plugin/last_blocks.h"
#include "qemu_mode/plugin/lessons.h"
#include "qemu_mode/plugin/life.h"
#include "qemu_mode/plugin/qemu_api.h"
#include "qemu_mode/plugin/shim_service.h"

namespace beagle::qemu {
namespace {

enum class Phase : std::uint8_t { kUnborn, kLoading, kInProgram, kPastForkPoint };

Phase phase;
// Copied, since the guest can write to the shared settings.
bool has_shim;
bool replaying;

bool wants_forks() {
  return !replaying && runtime::connection()->orders->setup.fork_point != wire::ForkPoint::kNone;
}

void enter_program() {
  phase = Phase::kInProgram;
  if (has_shim || wants_forks()) return;
  phase = Phase::kPastForkPoint;
  life::reach_fork_point();
  life::begin_running();
}

void on_translation(PluginId /*id*/, Block* block) {
  wire::Emulation& shared = life::emulation();
  if (phase == Phase::kUnborn) {
    phase = Phase::kLoading;
    locate_guest(block);
    if (!replaying) edges::prepare(*runtime::connection(), shared.cover_libraries);
  }
  if (phase == Phase::kLoading &&
      (shared.fork_before_loading || program_code().contains(qemu_plugin_tb_vaddr(block)))) {
    enter_program();
  }
  // A server may still be translating when its child has begun.
  if (life::is_running() || !wants_forks()) ++shared.translations;

  if (replaying) return last_blocks::instrument(block, shared);
  edges::instrument(block);
  if (has_shim) shim_service::on_translation(block);
}

/// The fork point is the program's first system call: it has read no input yet, and QEMU does not survive a
/// fork in the middle of a block.
void on_system_call(PluginId /*id*/, unsigned /*cpu*/, std::int64_t number, std::uint64_t a, std::uint64_t b,
                    std::uint64_t c, std::uint64_t d, std::uint64_t /*e*/, std::uint64_t /*f*/,
                    std::uint64_t /*g*/, std::uint64_t /*h*/) {
  if (has_shim) return shim_service::on_system_call(number, {a, b, c, d});
  if (phase != Phase::kInProgram) return;
  phase = Phase::kPastForkPoint;
  runtime::serve_forks(life::reach_fork_point(), false);
  life::emulation().translations = 0;
  life::begin_running();
}

/// No one version suits both QEMU 7.2, which takes 0 and 1, and 9.0 and later, which take 2 and up.
[[gnu::constructor]] void choose_version() { qemu_plugin_version = qemu_plugin_num_vcpus != nullptr ? 2 : 1; }

}  // namespace

int qemu_plugin_version;

int qemu_plugin_install(PluginId id, const void* /*information*/, int /*argc*/, char** /*argv*/) {
  if (!life::connect()) {
    std::fputs("This plugin works only in a QEMU that Beagle has started. Use 'afl-fuzz -Q'.\n", stderr);
    return -1;
  }
  has_shim = life::emulation().has_shim;
  replaying = life::emulation().record_last_blocks;
  if (has_shim) {
    if (!shim_service::start()) return -1;
    qemu_plugin_register_flush_cb(id, [](PluginId) { lessons::translations_dropped(); });
  }
  qemu_plugin_register_vcpu_init_cb(id, [](PluginId, unsigned) { life::thread_started(); });
  qemu_plugin_register_vcpu_exit_cb(id, [](PluginId, unsigned) { life::thread_ended(); });
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
  return 0;
}

}  // namespace beagle::qemu
