#include "engine/storage/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <ctime>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/text_file.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

/// Everything that a campaign writes. The queue is last: if a move is cut short, what stays is still a
/// campaign, and the same command finishes the job.
constexpr std::array kCampaignFiles = {".state",
                                       "fuzzer_stats",
                                       "plot_data",
                                       "fuzz_bitmap",
                                       "cmdline",
                                       "best_distribution",
                                       "finds.csv",
                                       "mutation_history.csv",
                                       "selected_seeds.csv",
                                       "bugs.json",
                                       "bugs",
                                       "report.html",
                                       "coverage.info",
                                       "sequences",
                                       "unconfirmed",
                                       "hangs",
                                       "crashes",
                                       "queue"};

void make_folder(const fs::path& path) {
  if (::mkdir(path.c_str(), 0700) == 0) return;
  const int error_number = errno;
  std::error_code error;
  if (fs::is_directory(path, error)) return;
  throw system_failure("make the folder " + quote(path.native()),
                       error_number == EEXIST ? ENOTDIR : error_number);
}

void move(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  if (error)
    throw system_failure("move " + quote(from.native()) + " to " + quote(to.native()), error.value());
}

bool present(const fs::path& path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error));
}

/// `path`, or if that is taken, `path` with a number after it.
fs::path unused(const fs::path& path) {
  fs::path candidate = path;
  for (int copy = 2; present(candidate); ++copy) candidate = path.native() + format(".%d", copy);
  return candidate;
}

std::string date_and_time() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  if (::localtime_r(&now, &parts) == nullptr) return "undated";
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d-%H%M%S", &parts)};
}

/// The length of the file up to its last newline.
off_t whole_lines(int fd, const fs::path& path) {
  const std::string action = "read " + quote(path.native());
  off_t size = check(::lseek(fd, 0, SEEK_END), action);
  for (char last = 0; size > 0; --size) {
    check(::pread(fd, &last, 1, size - 1), action);
    if (last == '\n') break;
  }
  return size;
}

}  // namespace

std::string_view name_of(Shelf shelf) {
  constexpr std::array<std::string_view, 4> kNames = {"queue", "crashes", "hangs", "unconfirmed"};
  return kNames[static_cast<std::size_t>(shelf)];
}

OutputFolder::OutputFolder(fs::path root) : root_{std::move(root)}, private_{root_ / ".state"} {
  std::error_code ignored;  // make_folder() fails next, and names the folder that the user typed.
  fs::create_directories((root_ / "").parent_path().parent_path(), ignored);
  make_folder(root_);
  lock();
}

void OutputFolder::lock() {
  lock_ = open_file(root_, O_RDONLY | O_DIRECTORY);
  // As in AFL, a file system without locks is no reason to refuse.
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  std::string owner = "Another fuzzer";
  if (const fs::path file = private_ / "owner"; present(file)) {
    owner += " (process " + printable(as_text(read_small_file(file, 32))) + ")";
  }
  throw UserError{{.problem = "The output folder " + quote(root_.native()) + " is in use.",
                   .cause = owner + " is running in it.",
                   .remedy = "Stop that one, or give this one another folder with -o."}};
}

bool OutputFolder::holds_campaign(const fs::path& root) {
  std::error_code error;
  const fs::path queue = root / name_of(Shelf::kQueue);
  return fs::is_directory(queue, error) && !fs::is_empty(queue, error);
}

std::optional<fs::path> OutputFolder::move_campaign_aside() {
  std::optional<fs::path> aside;
  for (const char* name : kCampaignFiles) {
    if (!present(root_ / name)) continue;
    if (!aside) {
      make_folder(root_ / "previous");
      aside = unused(root_ / "previous" / date_and_time());
      make_folder(*aside);
    }
    move(root_ / name, *aside / name);
  }
  return aside;
}

void OutputFolder::prepare() {
  make_folder(private_);
  for (const fs::path& path : list_folder(private_)) {
    std::error_code ignored;  // What cannot be removed does no harm.
    if (path.filename().native().starts_with(".partial")) fs::remove_all(path, ignored);
  }
  save_report(private_ / "owner", as_bytes(std::to_string(::getpid())));
  for (const Shelf shelf : {Shelf::kQueue, Shelf::kCrashes, Shelf::kHangs}) make_folder(path(shelf));
}

std::vector<fs::path> OutputFolder::list(Shelf shelf) const {
  if (!present(path(shelf))) return {};
  std::vector<fs::path> paths = list_folder(path(shelf));
  std::erase_if(paths, [](const fs::path& path) { return path.filename().native().starts_with('.'); });
  return paths;
}

fs::path OutputFolder::save(Shelf shelf, const std::string& name, ByteView bytes) {
  if (shelf == Shelf::kUnconfirmed) make_folder(path(shelf));
  fs::path file = path(shelf) / name;
  write_file_atomically(file, bytes, shelf == Shelf::kQueue ? Durability::kCached : Durability::kSynced,
                        private_);
  return file;
}

void OutputFolder::save_sequence(const std::string& name, std::span<const Bytes> inputs) {
  const fs::path staged = private_ / ".partial-sequence";
  make_folder(staged);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    write_file_atomically(staged / format("%06zu", i), inputs[i]);
  }
  // One sync for all: a sequence may have thousands of files.
  check(::syncfs(lock_.get()), "write " + quote(staged.native()));
  make_folder(root_ / "sequences");
  const fs::path folder = root_ / "sequences" / name;
  // A campaign killed between saving a sequence and saving its crash has left one under this name.
  if (present(folder)) move(folder, unused(folder));
  move(staged, folder);
}

void OutputFolder::save_report(const fs::path& path, ByteView bytes) {
  write_file_atomically(path, bytes, Durability::kCached, private_);
}

LogFile::LogFile(fs::path path, std::string_view header)
    : path_{std::move(path)}, fd_{open_file(path_, O_RDWR | O_CREAT | O_APPEND)} {
  const off_t size = whole_lines(fd_.get(), path_);
  check(::ftruncate(fd_.get(), size), "write " + quote(path_.native()));
  if (size == 0) append(header);
}

void LogFile::append(std::string_view lines) { write_all(fd_.get(), as_bytes(lines), path_); }

}  // namespace beagle
