#include "tools/cli/cores.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>

namespace beagle {
namespace {

std::vector<std::size_t> cores_of(pid_t process) {
  std::vector<std::size_t> cores;
  cpu_set_t mask;
  if (::sched_getaffinity(process, sizeof mask, &mask) < 0) return cores;
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) cores.push_back(core);
  }
  return cores;
}

/// Kernel threads are bound to every core in turn, and zombies run nowhere. Neither has an address space.
bool is_running_program(const std::filesystem::path& process) {
  std::size_t pages = 0;
  std::ifstream{process / "statm"} >> pages;
  return pages > 0;
}

/// Where AFL, AFL++ and anything else under taskset sit.
std::set<std::size_t> occupied_cores() {
  std::set<std::size_t> occupied;
  std::error_code error;
  for (std::filesystem::directory_iterator entry{"/proc", error}, end; entry != end; entry.increment(error)) {
    const auto process = static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
    if (process <= 0) continue;
    const std::vector<std::size_t> cores = cores_of(process);
    if (cores.size() == 1 && is_running_program(entry->path())) occupied.insert(cores.front());
  }
  return occupied;
}

}  // namespace

bool Core::bind() const {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  CPU_SET(number, &mask);
  return ::sched_setaffinity(0, sizeof mask, &mask) == 0;
}

std::vector<std::size_t> allowed_cores() { return cores_of(0); }

std::vector<Core> claim_free_cores(std::size_t most) {
  std::vector<Core> cores;
  const std::set<std::size_t> occupied = occupied_cores();
  for (const std::size_t number : allowed_cores()) {
    if (cores.size() == most || occupied.contains(number)) continue;
    // Commands that start together all see the same core free. An advisory lock on the kernel's folder for
    // that core decides between them, and leaves nothing behind.
    const std::string folder = "/sys/devices/system/cpu/cpu" + std::to_string(number);
    UniqueFd claim{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (claim && ::flock(claim.get(), LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) continue;
    cores.push_back({number, std::move(claim)});
  }
  return cores;
}

}  // namespace beagle
