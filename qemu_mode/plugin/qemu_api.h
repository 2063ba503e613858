#pragma once

// The part of QEMU's plugin interface that Beagle uses, which is the same in its versions 1 to 5. No
// distribution ships QEMU's own header with qemu-user.

#include <cstddef>
#include <cstdint>

namespace beagle::qemu {

using PluginId = std::uint64_t;
struct Block;
struct Instruction;

/// The flag for a callback that reads none of the guest's registers.
inline constexpr int kNoRegisters = 0;

using BlockCallback = void (*)(unsigned cpu, void* data);
using SystemCallCallback = void (*)(PluginId, unsigned cpu, std::int64_t number, std::uint64_t, std::uint64_t,
                                    std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t,
                                    std::uint64_t);

#pragma GCC visibility push(default)
extern "C" {

void qemu_plugin_register_vcpu_init_cb(PluginId, void (*)(PluginId, unsigned cpu));
void qemu_plugin_register_vcpu_exit_cb(PluginId, void (*)(PluginId, unsigned cpu));
/// Only one thread translates at a time.
void qemu_plugin_register_vcpu_tb_trans_cb(PluginId, void (*)(PluginId, Block*));
void qemu_plugin_register_vcpu_tb_exec_cb(Block*, BlockCallback, int flags, void* data);
/// Comes before the call, and cannot prevent it.
void qemu_plugin_register_vcpu_syscall_cb(PluginId, SystemCallCallback);
/// QEMU has dropped all its translations.
void qemu_plugin_register_flush_cb(PluginId, void (*)(PluginId));

std::uint64_t qemu_plugin_tb_vaddr(const Block*);
std::size_t qemu_plugin_tb_n_insns(const Block*);
Instruction* qemu_plugin_tb_get_insn(const Block*, std::size_t index);
std::uint64_t qemu_plugin_insn_vaddr(const Instruction*);
void* qemu_plugin_insn_haddr(const Instruction*);
std::size_t qemu_plugin_insn_size(const Instruction*);

/// The bounds of the main program's code. They crash QEMU if called before the first translation.
std::uint64_t qemu_plugin_start_code();
std::uint64_t qemu_plugin_end_code();

/// Only its presence matters: it came with version 2.
[[gnu::weak]] int qemu_plugin_num_vcpus();

// What a plugin defines.
extern int qemu_plugin_version;
int qemu_plugin_install(PluginId, const void* information, int argc, char** argv);
}
#pragma GCC visibility pop

}  // namespace beagle::qemu
