#include "engine/execution/process/vital_signs.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "base/unique_fd.h"

namespace beagle {
namespace {

/// The start of a file under /proc/PID, ending in a NUL. Empty if it cannot be read.
std::array<char, 128> read_proc(pid_t process, const char* name) {
  std::array<char, 64> path{};
  std::snprintf(path.data(), path.size(), "/proc/%d/%s", process, name);
  std::array<char, 128> text{};
  const UniqueFd file{::open(path.data(), O_RDONLY | O_CLOEXEC)};
  if (!file || ::read(file.get(), text.data(), text.size() - 1) < 0) return {};
  return text;
}

}  // namespace

std::chrono::nanoseconds processor_time(pid_t process) {
  clockid_t clock = 0;
  timespec time{};
  if (::clock_getcpuclockid(process, &clock) != 0 || ::clock_gettime(clock, &time) != 0) return {};
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

bool wants_processor(pid_t process) {
  // PID (NAME) STATE ..., where the name may hold anything.
  const auto text = read_proc(process, "stat");
  const char* const name_end = std::strrchr(text.data(), ')');
  return name_end == nullptr || std::strncmp(name_end, ") R", 3) == 0 ||
         std::strncmp(name_end, ") Z", 3) == 0;
}

MemoryUse memory_use(pid_t process) {
  // SIZE RESIDENT SHARED TEXT 0 DATA 0, in pages.
  auto text = read_proc(process, "statm");
  std::array<std::uint64_t, 6> fields{};
  char* next = text.data();
  for (std::uint64_t& field : fields)
    field = std::strtoull(next, &next, 10) * static_cast<std::uint64_t>(::getpagesize());
  return {fields[1], fields[5]};
}

}  // namespace beagle
