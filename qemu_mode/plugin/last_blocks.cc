#include "qemu_mode/plugin/last_blocks.h"

#include <cstdio>
#include <cstring>

#include "llvm_mode/runtime/system.h"
#include "qemu_mode/plugin/guest.h"

namespace beagle::qemu::last_blocks {
namespace {

wire::LastBlock* slots;
std::uint64_t blocks_run;

void on_block(unsigned /*cpu*/, void* data) {
  const std::uintptr_t packed = runtime::address_of(data);
  wire::LastBlock& slot = slots[packed % wire::kMaxGuestFiles];
  slot.address = packed / wire::kMaxGuestFiles;
  slot.time = ++blocks_run;
}

/// All calls of a library's function pass through one stub in the PLT, which would make all aborts one bug.
bool is_call_stub(const Block* block) {
  constexpr std::size_t kLongestStub = 6;
  const CodeBytes last = last_instruction(block);
  const auto is = [&](std::size_t size, const char* opening, std::size_t length) {
    return last.size == size && std::memcmp(last.bytes, opening, length) == 0;
  };
  const std::size_t count = qemu_plugin_tb_n_insns(block);
  const bool x86_jump = is(6, "\xff\x25", 2) || is(7, "\xf2\xff\x25", 3) || is(6, "\xff\xa3", 2);
  const bool aarch64_jump = is(4, "\x20\x02\x1f\xd6", 4);  // br x17
  return (x86_jump && count <= 2) || (aarch64_jump && count <= kLongestStub);
}

}  // namespace

void instrument(Block* block, wire::Emulation& shared) {
  const Origin origin = origin_of(qemu_plugin_tb_vaddr(block));
  if (origin.path == nullptr || is_call_stub(block)) return;
  slots = shared.last_blocks;
  wire::LastBlock& slot = slots[origin.file];
  if (slot.time == 0) std::snprintf(slot.file, sizeof slot.file, "%s", origin.path);
  qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, kNoRegisters,
                                       runtime::pointer(origin.address * wire::kMaxGuestFiles + origin.file));
}

}  // namespace beagle::qemu::last_blocks
