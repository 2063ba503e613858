#include "engine/storage/seed_files.h"

#include <sys/stat.h>

#include <cstring>
#include <set>
#include <utility>

#include "base/text.h"
#include "base/text_file.h"
#include "base/wire/limits.h"
#include "engine/storage/file_names.h"
#include "engine/storage/folder_reader.h"
#include "engine/storage/test_files.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxNamed = 20;
constexpr std::string_view kEmpty = "is empty.";

std::string unreadable(const UserError& error) { return "cannot be read. " + error.diagnosis().cause; }

/// Reads a tree of seeds, entering each folder once however many links lead to it.
class SeedWalk {
 public:
  explicit SeedWalk(SkippedSeeds& skipped) : skipped_{skipped} {}

  /// False if `folder` was marked before.
  bool mark(const fs::path& folder) {
    struct stat status {};
    return ::stat(folder.c_str(), &status) == 0 && entered_.emplace(status.st_dev, status.st_ino).second;
  }

  void read_folder(const fs::path& folder) {
    for (const fs::path& path : list_folder(folder)) {
      std::error_code error;
      if (fs::is_directory(path, error)) {
        read_subfolder(path);
      } else {
        read_one(path);
      }
    }
  }

  void read_one(const fs::path& path) {
    if (Bytes bytes; read_seed(path, bytes, skipped_)) seeds.push_back({path, std::move(bytes)});
  }

  std::vector<SeedFile> seeds;

 private:
  void read_subfolder(const fs::path& path) {
    const std::string name = path.filename();
    if (name == ".state" || name == kOptionsFolder) return;  // Notes on a queue.
    if (name.starts_with('.')) return skipped_.add(path, "is a hidden folder.");
    if (!mark(path)) return skipped_.add(path, "is the output folder, or a folder that was already read.");
    try {
      read_folder(path);
    } catch (const UserError& error) {
      skipped_.add(path, unreadable(error));
    }
  }

  SkippedSeeds& skipped_;
  std::set<std::pair<dev_t, ino_t>> entered_;
};

}  // namespace

void SkippedSeeds::add(const fs::path& path, const std::string& reason) {
  // Other tools search the log for "Test case 'NAME' results in a crash".
  const std::string sentence = "Test case " + quote(path.native()) + " " + reason;
  if (count_ == 0) first_ = sentence;
  only_empty_ = only_empty_ && reason == kEmpty;
  if (++count_ <= kMaxNamed) observer_.warning(sentence + " Skipping it.");
}

void SkippedSeeds::summarise() const {
  if (count_ > kMaxNamed) observer_.warning(format("Skipped %zu more test cases.", count_ - kMaxNamed));
}

UserError SkippedSeeds::nothing_usable(const fs::path& source, const std::string& remedy) const {
  return UserError{{.problem = "There is no usable seed in " + quote(source.native()) + ".",
                    .cause = count_ == 0   ? "It holds no files."
                             : count_ == 1 ? first_
                                           : first_ + format(" %zu more were skipped too.", count_ - 1),
                    .remedy = remedy}};
}

bool read_seed(const fs::path& path, Bytes& bytes, SkippedSeeds& skipped) {
  std::string reason;
  struct stat status {};
  if (::stat(path.c_str(), &status) < 0) {
    reason = format("cannot be read. The system says: %s.", std::strerror(errno));
  } else if (!S_ISREG(status.st_mode)) {
    reason = "is not a regular file.";
  } else if (status.st_size > wire::kMaxInputSize) {
    reason = format("is larger than the limit of %u bytes.", wire::kMaxInputSize);
  } else {
    try {
      bytes = read_test(path);
      if (!input_of(bytes).empty()) return true;
      reason = kEmpty;
    } catch (const UserError& error) {
      reason = unreadable(error);
    }
  }
  skipped.add(path, reason);
  return false;
}

std::vector<SeedFile> seeds_of_campaign(const fs::path& folder, SkippedSeeds& skipped) {
  SeedWalk walk{skipped};
  for (const fs::path& queue : queues_in(folder)) {
    const std::vector<fs::path> files = list_folder(queue);
    for (const fs::path& file : files) {
      const std::optional<ParsedName> name = parse_name(file.filename().native());
      // The user may have deleted the seeds, and then any entry will do.
      if (name && (!name->seed.empty() || (walk.seeds.empty() && file == files.back()))) walk.read_one(file);
    }
    if (!walk.seeds.empty()) break;
  }
  return std::move(walk.seeds);
}

std::vector<SeedFile> read_seeds(const fs::path& source, const fs::path& output, SkippedSeeds& skipped) {
  std::error_code error;
  const fs::file_status status = fs::status(source, error);
  if (error) {
    throw UserError{
        {.problem = "Cannot read the seeds at " + quote(source.native()) + ".",
         .cause = "The system says: " + error.message() + ".",
         .remedy = "Give -i a folder of sample inputs or one such file; '-i -' resumes a campaign."}};
  }
  if (fs::equivalent(source, output, error)) {
    throw UserError{
        {.problem = "-i and -o both name " + quote(source.native()) + ".",
         .cause = "The campaign's own files would be taken for seeds.",
         .remedy = "Choose another output folder, or use '-i -' to resume a campaign in this one."}};
  }
  SeedWalk walk{skipped};
  if (fs::is_directory(status)) {
    walk.mark(output);
    const std::vector<fs::path> queues = queues_in(source);
    for (const fs::path& folder : queues.empty() ? std::vector{source} : queues) {
      walk.mark(folder);
      walk.read_folder(folder);
    }
  } else {
    walk.read_one(source);
  }
  return std::move(walk.seeds);
}

}  // namespace beagle
