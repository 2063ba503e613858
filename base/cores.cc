#include "base/cores.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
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

bool lists_cpu(const std::string& controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

/// Where the process is in the hierarchy of version 2, or in that of version 1 with the cpu controller.
std::filesystem::path own_group(const std::filesystem::path& root, bool version_2) {
  std::ifstream groups{root / "proc/self/cgroup"};
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (version_2 ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return "/";
}

/// No limit is "max" in version 2 and -1 in version 1.
std::size_t quota_of(const std::filesystem::path& group) {
  long long quota = 0;
  long long period = 0;
  if (!(std::ifstream{group / "cpu.max"} >> quota >> period)) {
    std::ifstream{group / "cpu.cfs_quota_us"} >> quota;
    std::ifstream{group / "cpu.cfs_period_us"} >> period;
  }
  return quota > 0 && period > 0 ? static_cast<std::size_t>((quota - 1) / period + 1) : SIZE_MAX;
}

}  // namespace

std::optional<std::size_t> core_quota(const std::filesystem::path& root) {
  std::size_t least = SIZE_MAX;
  std::ifstream mounts{root / "proc/self/mountinfo"};
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream fields{line};
    std::string skipped, top, place, type, settings;
    fields >> skipped >> skipped >> skipped >> top >> place;
    while (fields >> skipped && skipped != "-") {
    }
    fields >> type >> skipped >> settings;
    if (type != "cgroup2" && (type != "cgroup" || !lists_cpu(settings))) continue;
    // A container sees only its own part of the hierarchy. Every group on the way down may set a limit.
    std::filesystem::path group = root / std::filesystem::path{place}.relative_path();
    least = std::min(least, quota_of(group));
    for (const std::filesystem::path& step : own_group(root, type == "cgroup2").lexically_relative(top)) {
      if (step == "..") break;
      least = std::min(least, quota_of(group /= step));
    }
  }
  return least == SIZE_MAX ? std::nullopt : std::optional{least};
}

bool confine(pid_t process, const std::vector<std::size_t>& cores) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const std::size_t core : cores) CPU_SET(core, &mask);
  return ::sched_setaffinity(process, sizeof mask, &mask) == 0;
}

bool Core::bind() const { return confine(0, {number}); }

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
