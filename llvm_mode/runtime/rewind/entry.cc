#include "llvm_mode/runtime/rewind/entry.h"

#include "llvm_mode/runtime/system.h"

extern "C" {
[[gnu::used]] std::uintptr_t beagle_stack_low;
[[gnu::used]] std::uintptr_t beagle_stack_high;
}

// Like the instruction that it replaces, this changes only rax, rcx and r11, and the flags.
asm(R"(
  .intel_syntax noprefix
  .text
  .globl beagle_call_entry, beagle_call_again
  .hidden beagle_call_entry, beagle_call_again
  .type beagle_call_entry, @function
beagle_call_entry:
  mov r11, rsp
  cmp rsp, [rip + beagle_stack_low]
  jb .Lfrom_program
  cmp rsp, [rip + beagle_stack_high]
  ja .Lfrom_program
  sub rsp, 128
  and rsp, -16
  jmp .Lsave
.Lfrom_program:
  mov rsp, [rip + beagle_stack_high]
.Lsave:
  push r11
  push rcx
  push rax
  .irp register, r9, r8, r10, rdx, rsi, rdi, r15, r14, r13, r12, rbp, rbx
  push \register
  .endr
  mov rdi, rsp
  sub rsp, 8
  call beagle_handle_call
  add rsp, 8
  .irp register, rbx, rbp, r12, r13, r14, r15, rdi, rsi, rdx, r10, r8, r9, rax, rcx, rsp
  pop \register
  .endr
  jmp rcx
  .size beagle_call_entry, . - beagle_call_entry

  .type beagle_call_again, @function
beagle_call_again:
  mov r11, rdi
  .set .Loffset, 0
  .irp register, rbx, rbp, r12, r13, r14, r15, rdi, rsi, rdx, r10, r8, r9, rax, rcx, rsp
  mov \register, [r11 + .Loffset]
  .set .Loffset, .Loffset + 8
  .endr
  jmp beagle_call_entry
  .size beagle_call_again, . - beagle_call_again
  .att_syntax
)");

namespace beagle::runtime {

static_assert(sizeof(Registers) == 15 * 8);

void FloatingPointState::save() { asm volatile("fxsave64 %0" : "=m"(bytes)); }

void FloatingPointState::load() const { asm volatile("fxrstor64 %0" : : "m"(bytes)); }

std::uintptr_t thread_pointer() {
  std::uintptr_t thread = 0;
  asm volatile("mov %%fs:0, %0" : "=r"(thread));
  return thread;
}

void set_runtime_stack(std::uintptr_t low, std::uintptr_t high) {
  beagle_stack_low = low;
  beagle_stack_high = high;
}

bool on_runtime_stack(std::uintptr_t stack_pointer) {
  return stack_pointer >= beagle_stack_low && stack_pointer <= beagle_stack_high;
}

void divert(ucontext_t& context, void (*function)(int), int argument) {
  constexpr greg_t kTrapAndDirectionFlags = 0x500;
  greg_t* const registers = context.uc_mcontext.gregs;
  registers[REG_RIP] = reinterpret_cast<greg_t>(function);
  registers[REG_RDI] = argument;
  registers[REG_RSP] = static_cast<greg_t>(beagle_stack_high - 8);  // As if a call had pushed its address.
  registers[REG_EFL] &= ~kTrapAndDirectionFlags;
}

}  // namespace beagle::runtime
