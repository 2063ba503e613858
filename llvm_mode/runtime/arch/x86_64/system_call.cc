#include "llvm_mode/runtime/arch/arch.h"

// The guard lets a system call through if it returns to beagle_system_call_return.
asm(R"(
  .text
  .globl beagle_system_call, beagle_system_call_return
  .hidden beagle_system_call, beagle_system_call_return
  .type beagle_system_call, @function
beagle_system_call:
  .cfi_startproc
  mov %rcx, %r10
  mov 8(%rsp), %rax
  syscall
beagle_system_call_return:
  ret
  .cfi_endproc
  .size beagle_system_call, . - beagle_system_call
)");
