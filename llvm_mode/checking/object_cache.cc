#include "llvm_mode/checking/object_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <optional>
#include <random>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "llvm_mode/checking/record_format.h"
#include "llvm_mode/wrapper/settings.h"

namespace beagle::checking {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::uintmax_t kMaxBytes = std::uintmax_t{1} << 30;
/// Another process may be about to link a file that is younger.
constexpr auto kMinAge = 1h;
constexpr const char* kLocksFile = "locks";
constexpr const char* kUnfinished = ".part";

bool can_write(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  return ::access(folder.c_str(), W_OK | X_OK) == 0 &&
         (::access((folder / kLocksFile).c_str(), W_OK) == 0 || errno == ENOENT);
}

fs::path choose_folder(const fs::path& fallback) {
  const char* const cache = wrapper::variable("XDG_CACHE_HOME");
  const char* const home = wrapper::variable("HOME");
  const fs::path base = cache != nullptr ? cache : home != nullptr ? fs::path{home} / ".cache" : "";
  if (fs::path folder = base / "beagle" / "objects"; folder.is_absolute() && can_write(folder)) return folder;
  if (!can_write(fallback)) throw system_failure("write to " + quote(fallback.string()));
  return fallback;
}

/// Marks it as used.
bool has_object(const fs::path& path) {
  std::error_code error;
  if (fs::file_size(path, error) == 0 || error) return false;
  ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return true;
}

}  // namespace

struct ObjectCache::Job {
  Job(Compilation& work, std::string hash) : compilation{work}, key{std::move(hash)} {}

  Compilation& compilation;
  std::string key;
  std::optional<ClangProcess> process;
};

ObjectCache::ObjectCache(const fs::path& fallback)
    : folder_{choose_folder(fallback)}, locks_{folder_ / kLocksFile} {
  struct stat clang {};
  check(::stat(clang_path(false).c_str(), &clang), "find " + quote(clang_path(false).string()));
  clang_stamp_ = format("%s %ld %ld", clang_path(false).c_str(), clang.st_size, clang.st_mtime);
}

std::string ObjectCache::key_of(const Compilation& compilation) const {
  std::string text = clang_stamp_ + compilation.inputs + (compilation.command.cxx ? "+" : "");
  text += compilation.command.folder;
  for (const std::string& argument : compilation.command.arguments) text += '\0' + argument;
  return hash_contents(text);
}

fs::path ObjectCache::path_of(const Job& job) const { return folder_ / (job.key + ".o"); }

bool ObjectCache::try_to_start(Job& job) {
  if (!locks_.try_lock(job.key)) return false;
  if (has_object(path_of(job))) {
    job.compilation.object = path_of(job);
    locks_.unlock(job.key);
    return true;
  }
  job.compilation.command.output =
      folder_ / format("%s-%x%s", job.key.c_str(), std::random_device{}(), kUnfinished);
  job.process.emplace(job.compilation.command);
  return false;
}

bool ObjectCache::try_to_finish(Job& job) {
  if (!job.process->has_ended()) return false;
  Compilation& compilation = job.compilation;
  const std::optional<std::string> error = job.process->error();
  compilation.error = error ? *error : compilation.change();
  if (compilation.error.empty()) {
    compilation.object = path_of(job);
    check(::rename(compilation.command.output.c_str(), compilation.object.c_str()),
          "write " + quote(compilation.object.string()));
  } else {
    ::unlink(compilation.command.output.c_str());
  }
  locks_.unlock(job.key);
  return true;
}

void ObjectCache::compile(std::vector<Compilation>& compilations, unsigned jobs,
                          const std::function<void()>& on_done) {
  std::list<Job> waiting;
  std::list<Job> running;
  for (Compilation& compilation : compilations) waiting.emplace_back(compilation, key_of(compilation));
  while (!waiting.empty() || !running.empty()) {
    for (auto ended = running.remove_if([&](Job& job) { return try_to_finish(job); }); ended > 0; --ended)
      on_done();
    for (auto next = waiting.begin(); next != waiting.end() && running.size() < jobs;) {
      const auto job = next++;
      if (try_to_start(*job)) {
        waiting.erase(job);
        on_done();
      } else if (job->process) {
        running.splice(running.end(), waiting, job);
      }
    }
    // With none running, what is left is in the hands of other processes.
    if (!waiting.empty() || !running.empty()) std::this_thread::sleep_for(running.empty() ? 50ms : 4ms);
  }
}

void ObjectCache::trim() const {
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t size;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator{folder_, error}) {
    const Entry entry{file.last_write_time(error), file.file_size(error), file.path()};
    if (!error && entry.path.filename() != kLocksFile) entries.push_back(entry);
  }
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  const auto recently = fs::file_time_type::clock::now() - kMinAge;
  std::uintmax_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.size;
    if (entry.used < recently && (total > kMaxBytes || entry.path.extension() != ".o"))
      fs::remove(entry.path, error);
  }
}

}  // namespace beagle::checking
