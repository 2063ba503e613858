#include "llvm_mode/runtime/rewind/instructions.h"

namespace beagle::runtime {
namespace {

/// `head` bytes of prefix and opcode, a ModRM byte with what it calls for, and a constant.
std::uint32_t with_operand(const std::uint8_t* code, std::uint32_t head, std::uint32_t constant) {
  const unsigned mode = code[head] >> 6U;
  const unsigned base = code[head] & 7U;
  const std::uint32_t size = head + 1 + constant;
  if (mode == 3) return size;
  if (mode == 0 && base == 5) return 0;  // Relative to rip.
  const bool indexed = base == 4;
  const bool far = mode == 2 || (mode == 0 && indexed && (code[head + 1] & 7U) == 5);
  return size + (indexed ? 1 : 0) + (far ? 4 : mode);
}

}  // namespace

std::uint32_t movable_size(const std::uint8_t* code) {
  const bool has_prefix = (code[0] & 0xf0) == 0x40;
  const std::uint32_t head = has_prefix ? 2 : 1;
  const std::uint8_t opcode = code[head - 1];
  // add, or, adc, sbb, and, sub, xor and cmp: four forms with an operand, and two on the accumulator.
  if (opcode < 0x40 && (opcode & 7) < 4) return with_operand(code, head, 0);
  if (opcode < 0x40 && (opcode & 7) < 6) return head + ((opcode & 7) == 4 ? 1 : 4);
  if ((opcode & 0xf0) == 0x50) return head;                                               // push, pop
  if ((opcode & 0xf8) == 0xb8) return head + (has_prefix && (code[0] & 8) != 0 ? 8 : 4);  // mov
  switch (opcode) {
    case 0x90:  // nop
    case 0x98:  // cdqe
    case 0xc9:  // leave
      return head;
    case 0x63:  // movsxd
    case 0x84:  // test
    case 0x85:
    case 0x88:  // mov
    case 0x89:
    case 0x8a:
    case 0x8b:
    case 0x8d:  // lea
      return with_operand(code, head, 0);
    case 0x80:  // Arithmetic with a constant.
    case 0x83:
      return with_operand(code, head, 1);
    case 0x81:
      return with_operand(code, head, 4);
    case 0xf7:  // not, neg
      return (code[head] & 0x30) == 0x10 ? with_operand(code, head, 0) : 0;
    case 0x0f:  // nop
      return code[head] == 0x1f ? with_operand(code, head + 1, 0) : 0;
    default:
      return 0;
  }
}

bool is_padding(const std::uint8_t* code) {
  for (int prefixes = 0; prefixes < 8 && (*code == 0x66 || *code == 0x2e); ++prefixes) ++code;
  return code[0] == 0x90 || code[0] == 0xcc || (code[0] == 0x0f && code[1] == 0x1f);
}

}  // namespace beagle::runtime
