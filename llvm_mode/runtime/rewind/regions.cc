#include "llvm_mode/runtime/rewind/regions.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

/// Also steps over the character after the number.
std::uintptr_t take_hexadecimal(const char*& text) {
  std::uintptr_t value = 0;
  for (;;) {
    const char digit = *text++;
    if (digit >= '0' && digit <= '9') {
      value = value << 4 | static_cast<unsigned>(digit - '0');
    } else if (digit >= 'a' && digit <= 'f') {
      value = value << 4 | static_cast<unsigned>(digit - 'a' + 10);
    } else {
      return value;
    }
  }
}

}  // namespace

bool Region::tracked() const { return (protection & PROT_WRITE) != 0 && !shared; }

bool Region::reserved() const { return protection == PROT_NONE && anonymous && !shared; }

bool Regions::read(std::uintptr_t own_memory) {
  const long fd = sys(SYS_open, "/proc/self/maps", O_RDONLY);
  if (failed(fd)) return false;
  long size = 0;
  long count = 1;
  while (count > 0) {
    count = sys(SYS_read, fd, text_ + size, kTextCapacity - 1 - size);
    if (count > 0) size += count;
  }
  sys(SYS_close, fd);
  if (failed(count) || size == kTextCapacity - 1) return false;
  for (const char* line = text_; *line != '\0'; line = parse_line(line, own_memory)) {
    if (count_ == kCapacity) return false;
  }
  return true;
}

// START-END PERMISSIONS OFFSET MAJOR:MINOR INODE NAME
const char* Regions::parse_line(const char* text, std::uintptr_t own_memory) {
  Region& region = regions_[count_++];
  region.start = take_hexadecimal(text);
  region.end = take_hexadecimal(text);
  region.protection =
      (text[0] == 'r' ? PROT_READ : 0) | (text[1] == 'w' ? PROT_WRITE : 0) | (text[2] == 'x' ? PROT_EXEC : 0);
  region.shared = text[3] == 's' || region.start == own_memory;
  text += sizeof "rwxp";
  for (int field = 0; field < 3; ++field) take_hexadecimal(text);
  region.anonymous = take_hexadecimal(text) == 0;
  --text;
  while (*text == ' ') ++text;
  region.heap = starts_with(text, "[heap]");
  // The stack grows with the protection of its lowest page, so that one stays as it is.
  if (starts_with(text, "[stack]")) region.start += kPageSize;
  while (*text != '\0' && *text++ != '\n') {
  }
  return text;
}

const Region* Regions::overlapping(std::uintptr_t start, std::uintptr_t end) const {
  std::uint32_t low = 0;
  for (std::uint32_t high = count_; low < high;) {
    const std::uint32_t middle = (low + high) / 2;
    if (regions_[middle].end <= start) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < count_ && regions_[low].start < end ? &regions_[low] : nullptr;
}

bool is_address_space_limited() {
  rlimit limit{};
  return sys(SYS_getrlimit, RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

}  // namespace beagle::runtime
