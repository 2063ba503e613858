#include "llvm_mode/runtime/rewind/patcher.h"

#include <sys/mman.h>

#include "llvm_mode/runtime/rewind/entry.h"
#include "llvm_mode/runtime/rewind/guard.h"
#include "llvm_mode/runtime/rewind/instructions.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

constexpr std::uint32_t kAreaSize = 4 * kPageSize;
constexpr std::uint32_t kStubSize = 64;
constexpr std::uint32_t kJumpSize = 5;
constexpr std::uint32_t kSyscallSize = 2;
constexpr std::uint32_t kMoveSize = 3;
constexpr std::uint32_t kMaxMoves = 4;
constexpr std::uintptr_t kGigabyte = 1U << 30;

std::int32_t read_int32(std::uintptr_t address) {
  std::int32_t value = 0;
  copy_bytes(&value, pointer(address), sizeof value);
  return value;
}

/// Machine code that is meant for `origin`.
class Code {
 public:
  explicit Code(std::uintptr_t origin) : origin_{origin} {}

  [[nodiscard]] std::uintptr_t next_address() const { return origin_ + size_; }

  void append(const void* bytes, std::uint32_t size) {
    copy_bytes(bytes_ + size_, bytes, size);
    size_ += size;
  }

  void jump(std::uintptr_t target) { relative("\xe9", 1, target); }

  /// Enters the runtime, which comes back to whatever is appended next.
  void call_runtime() {
    constexpr std::uint32_t kLength = 7 + 6 + 8;
    relative("\x48\x8d\x0d", 3, next_address() + kLength);  // lea rcx, [rip + ...]
    append("\xff\x25\0\0\0\0", 6);                          // jmp [rip]
    const auto entry = reinterpret_cast<std::uintptr_t>(beagle_call_entry);
    append(&entry, sizeof entry);
  }

  [[nodiscard]] bool install(int protection) const {
    const std::uintptr_t start = page_floor(origin_);
    const std::uintptr_t length = page_ceiling(next_address()) - start;
    // Still executable meanwhile: in a static program this very code may be on the page.
    if (sys(SYS_mprotect, start, length, protection | PROT_WRITE) != 0) return false;
    copy_bytes(pointer(origin_), bytes_, size_);
    if (sys(SYS_mprotect, start, length, protection) != 0) exit_process(1);
    return true;
  }

 private:
  void relative(const char* opcode, std::uint32_t size, std::uintptr_t target) {
    append(opcode, size);
    const auto distance = static_cast<std::uint32_t>(target - (next_address() + 4));
    append(&distance, sizeof distance);
  }

  std::uintptr_t origin_;
  std::uint32_t size_ = 0;
  std::uint8_t bytes_[kStubSize];
};

/// `mov eax, NUMBER` has room for the jump, and so has `mov REGISTER, [rsp + OFFSET]`, which ends the
/// functions that make any call. What follows can stay for whoever jumps there. Gives the distance from the
/// syscall to either if only moves between registers come in between, and otherwise 0.
std::uint32_t distance_from_load(std::uintptr_t syscall, long number) {
  for (std::uint32_t between = 0; between <= kMaxMoves * kMoveSize; between += kMoveSize) {
    const std::uint8_t* const end = pointer(syscall - between);
    const bool may_be_another_register = (end[-6] & 0xf1) == 0x41;
    if (end[-5] == 0xb8 && read_int32(address_of(end - 4)) == number && !may_be_another_register) {
      return between + kJumpSize;
    }
    if ((end[-5] & 0xfb) == 0x48 && end[-4] == 0x8b && (end[-3] & 0xc7) == 0x44 && end[-2] == 0x24) {
      return between + kJumpSize;
    }
    if ((end[-3] & 0xf8) != 0x48 || end[-2] != 0x89 || end[-1] < 0xc0) break;
  }
  return 0;
}

/// Errs towards yes: any bytes nearby that would jump to `target` if they were an instruction.
bool may_be_jumped_to(const Region& region, std::uintptr_t target) {
  constexpr std::uintptr_t kReach = 8192;
  const std::uintptr_t first = target - smaller(kReach, target - region.start);
  const std::uintptr_t last = smaller(target + kReach, region.end - kJumpSize);
  for (std::uintptr_t at = first; at < last; ++at) {
    const std::uint8_t opcode = *pointer(at);
    const bool is_short = opcode == 0xeb || (opcode & 0xf0) == 0x70;
    const bool is_near =
        opcode == 0xe9 || (at > first && (opcode & 0xf0) == 0x80 && *pointer(at - 1) == 0x0f);
    if (is_short && at + 2 + static_cast<std::uintptr_t>(*pointer<std::int8_t>(at + 1)) == target)
      return true;
    if (is_near && at + 5 + static_cast<std::uintptr_t>(read_int32(at + 1)) == target) return true;
  }
  return false;
}

/// How many bytes from `resume` on must move for a jump to fit at the syscall, or 0 if they cannot.
std::uint32_t size_to_move(const Region& region, std::uintptr_t resume) {
  constexpr std::uint8_t kReturn = 0xc3;
  constexpr std::uintptr_t kFunctionAlignment = 16;
  const std::uintptr_t jump_end = resume - kSyscallSize + kJumpSize;
  std::uintptr_t at = resume;
  while (at < jump_end) {
    if (may_be_jumped_to(region, at)) return 0;
    if (*pointer(at) == kReturn) {
      ++at;
      const std::uintptr_t next_function = (at + kFunctionAlignment - 1) & ~(kFunctionAlignment - 1);
      for (std::uintptr_t spare = at; spare < jump_end; ++spare) {
        if (spare >= next_function || !is_padding(pointer(spare)) || may_be_jumped_to(region, spare))
          return 0;
        if (*pointer(spare) != 0x90 && *pointer(spare) != 0xcc) break;  // A longer no-op covers the rest.
      }
      break;
    }
    const std::uint32_t size = movable_size(pointer(at));
    if (size == 0) return 0;
    at += size;
  }
  return static_cast<std::uint32_t>(at - resume);
}

/// QEMU lists a file's code in pieces, once some of its pages have been patched.
Region with_neighbours(const Regions& regions, const Region* region) {
  const auto is_readable = [](const Region* other) {
    return other != nullptr && !other->anonymous && (other->protection & PROT_READ) != 0;
  };
  Region whole = *region;
  if (const Region* const below = regions.containing(region->start - 1); is_readable(below))
    whole.start = below->start;
  if (const Region* const above = regions.containing(region->end); is_readable(above)) whole.end = above->end;
  return whole;
}

bool within_jump(std::uintptr_t left, std::uintptr_t right) {
  return (left > right ? left - right : right - left) < 2 * kGigabyte - 2 * kAreaSize;
}

}  // namespace

std::uintptr_t Patcher::patch(const Regions& regions, std::uintptr_t resume, long number) {
  constexpr int kCode = PROT_READ | PROT_EXEC;
  constexpr std::uintptr_t kMargin = 32;
  std::uintptr_t& hopeless = hopeless_[resume % (sizeof hopeless_ / sizeof *hopeless_)];
  if (hopeless == resume) return resume;
  const Region* const region = regions.containing(resume);
  // It has just run, so it is executable, though QEMU does not list it so.
  if (refused_ || region == nullptr || (region->protection | PROT_EXEC) != kCode || region->anonymous ||
      region->shared || !may_move_call(resume)) {
    return resume;
  }
  const Region code = with_neighbours(regions, region);
  if (resume - kMargin < code.start || resume + kMargin > code.end) return resume;
  // The jump covers an instruction before the syscall, or the syscall and those after it.
  const std::uintptr_t syscall = resume - kSyscallSize;
  const std::uint32_t before = distance_from_load(syscall, number);
  const std::uint32_t after = before == 0 ? size_to_move(code, resume) : 0;
  if (before == 0 && after == 0) return hopeless = resume;
  StubArea* const area = area_near(resume);
  if (area == nullptr) return resume;

  Code stub{area->start + area->used};
  Code site{syscall - before};
  site.jump(stub.next_address());
  stub.append(pointer(syscall - before), before);
  stub.call_runtime();
  const std::uintptr_t resume_in_stub = stub.next_address();
  stub.append(pointer(resume), after);
  stub.jump(resume + after);
  area->used += kStubSize;
  refused_ = !stub.install(kCode) || !site.install(kCode);
  return refused_ ? resume : resume_in_stub;
}

Patcher::StubArea* Patcher::area_near(std::uintptr_t address) {
  for (std::uint32_t index = 0; index < area_count_; ++index) {
    if (within_jump(areas_[index].start, address) && areas_[index].used < kAreaSize) return &areas_[index];
  }
  if (area_count_ == kMaxAreas) return nullptr;
  // Far enough below the code to be out of the way of the program's own mappings.
  constexpr std::uintptr_t kBelowFixedPrograms = 0x100000;
  const std::uintptr_t below =
      address > 2 * kGigabyte ? page_floor(address) - kGigabyte : kBelowFixedPrograms;
  const long start = sys(SYS_mmap, below + area_count_ * kAreaSize, kAreaSize, PROT_READ | PROT_EXEC,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (failed(start)) return nullptr;
  StubArea& area = areas_[area_count_++];
  area.start = static_cast<std::uintptr_t>(start);
  return within_jump(area.start, address) ? &area : nullptr;
}

}  // namespace beagle::runtime
