#include "tools/whatsup/instance.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "base/files.h"
#include "base/text.h"
#include "base/text_file.h"
#include "engine/bugs/suspects.h"
#include "engine/storage/output_folder.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// AFL and AFL++ write once a minute, as Beagle does on a slow server, and NFS may lag by another minute.
constexpr auto kLongestSilence = 3min;

bool on_shared_file_system(const fs::path& path) {
  constexpr std::uint32_t kLustre = 0x0bd00bd0;
  constexpr std::uint32_t kGpfs = 0x47504653;
  constexpr std::uint32_t kBeeGfs = 0x19830326;
  constexpr std::uint32_t kFuse = 0x65735546;
  constexpr std::uint32_t kCeph = 0x00c36400;
  constexpr std::uint32_t kCifs = 0xff534d42;
  constexpr std::uint32_t kSmb2 = 0xfe534d42;
  constexpr std::uint32_t kShared[] = {NFS_SUPER_MAGIC, kLustre, kGpfs, kBeeGfs, kFuse, kCeph, kCifs, kSmb2};
  struct statfs status {};
  return ::statfs(path.c_str(), &status) == 0 &&
         std::ranges::count(kShared, static_cast<std::uint32_t>(status.f_type)) > 0;
}

}  // namespace

Instance::Instance(const fs::path& folder) : FuzzerStats{folder / kStatsFile}, folder_{folder} {
  std::ifstream owner{folder / ".state/owner"};
  // Another fuzzer may have taken the folder over.
  if (std::string pid, host; owner >> pid >> host && pid == text("fuzzer_pid")) host_ = printable(host);
  // Only now: opening a file is what makes NFS ask the server about it.
  std::error_code error;
  written_ = fs::last_write_time(folder / kStatsFile, error);
  if (error) written_ = fs::file_time_type::clock::from_sys(std::chrono::system_clock::time_point{});
}

std::uint64_t Instance::seconds() const {
  if (has("run_time")) return number("run_time");
  return number("last_update") - std::min(number("last_update"), number("start_time"));
}

bool Instance::out_of_sight() const {
  // AFL and AFL++ do not name their host.
  return host_.empty() ? on_shared_file_system(folder_) : host_ != printable(host_name());
}

bool Instance::alive(fs::file_time_type now) const {
  if (number("fuzzer_stopped") != 0) return false;
  if (out_of_sight()) return now - written_ < kLongestSilence;
  const std::uint64_t pid = number("fuzzer_pid");
  return pid > 0 && pid <= INT32_MAX && (::kill(static_cast<pid_t>(pid), 0) == 0 || errno == EPERM);
}

std::uint64_t Instance::seconds_since(std::uint64_t time, fs::file_time_type now) const {
  const std::uint64_t update = number("last_update");
  return update - std::min(update, time) +
         static_cast<std::uint64_t>((std::max(now, written_) - written_) / 1s);
}

std::vector<Instance> instances_in(const fs::path& folder) {
  std::vector<Instance> instances;
  if (fs::exists(folder / kStatsFile)) instances.emplace_back(folder);
  for (const fs::path& path : instances.empty() ? list_folder(folder) : campaign_folders(folder)) {
    if (std::error_code ignored; path != folder && fs::exists(path / kStatsFile, ignored))
      instances.emplace_back(path);
  }
  return instances;
}

fs::file_time_type file_server_time(const fs::path& folder, const std::vector<Instance>& instances) {
  // Hidden, so that no fuzzer takes it for a peer.
  if (std::string probe = folder / ".clock-XXXXXX"; UniqueFd{::mkstemp(probe.data())}) {
    std::error_code error;
    const fs::file_time_type now = fs::last_write_time(probe, error);
    std::error_code ignored;  // An empty hidden file does no harm.
    fs::remove(probe, ignored);
    if (!error) return now;
  }
  constexpr int kLooks = 6;
  for (int look = 0; look < kLooks && std::ranges::any_of(instances, &Instance::out_of_sight); ++look) {
    std::this_thread::sleep_for(500ms);
    for (const Instance& before : instances) {
      const fs::file_time_type written = Instance{before.folder()}.written();
      if (written > before.written()) return written;
    }
  }
  fs::file_time_type now = fs::file_time_type::clock::now();
  for (const Instance& instance : instances) now = std::max(now, instance.written());
  return now;
}

}  // namespace beagle
