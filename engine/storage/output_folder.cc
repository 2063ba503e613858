#include "engine/storage/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <map>
#include <random>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/text_file.h"
#include "engine/storage/file_names.h"
#include "engine/storage/journal.h"
#include "engine/storage/test_files.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

/// What a campaign writes, other than .state: about all its instances, and as one instance. The queue is
/// last: if a move is cut short, what stays is still a campaign, and the same command finishes the job.
constexpr std::array kSummaryFiles = {"bugs.json", "bugs", "report.html", "coverage.info"};
constexpr std::array kInstanceFiles = {".synced",
                                       "fuzzer_stats",
                                       "fuzzer_setup",
                                       "plot_data",
                                       "fuzz_bitmap",
                                       "cmdline",
                                       "best_distribution",
                                       "learnt_options",
                                       "finds.csv",
                                       "mutation_history.csv",
                                       "selected_seeds.csv",
                                       "sequences",
                                       "unconfirmed",
                                       "timeouts",
                                       "checked",
                                       "hangs",
                                       "crashes",
                                       "queue"};

/// As in AFL, a file system without locks is no reason to refuse.
bool lock(const UniqueFd& file) {
  return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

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

std::string host_name() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "";
}

OutputFolder::OutputFolder(fs::path root, const std::function<bool()>& wait)
    : root_{std::move(root)}, private_{root_ / ".state"} {
  std::error_code ignored;  // make_folder() fails next, and names the folder that the user typed.
  fs::create_directories((root_ / "").parent_path().parent_path(), ignored);
  make_folder(root_);
  lock_ = open_file(root_, O_RDONLY | O_DIRECTORY);
  while (!try_lock()) {
    if (!wait || !wait()) throw in_use();
  }
}

/// The lock on the folder is the one that AFL takes. NFS keeps it to this host, and passes on only those on
/// files that are open for writing.
bool OutputFolder::try_lock() { return lock(lock_) && lock_owner_file(0); }

bool OutputFolder::lock_owner_file(int flags) {
  owner_.reset();
  owner_.reset(::open((private_ / "owner").c_str(), O_RDWR | O_CLOEXEC | flags, 0600));
  return !owner_ || lock(owner_);
}

UserError OutputFolder::in_use() const {
  std::string owner = "Another fuzzer";
  if (const fs::path file = private_ / "owner"; present(file)) {
    const std::vector<std::string> lines = text_lines(read_small_file(file, 512));
    const std::string host = lines.size() > 1 && lines[1] != host_name() ? " on " + lines[1] : "";
    if (!lines.empty()) owner += " (process " + printable(lines[0] + host) + ")";
  }
  return UserError{{.problem = "The output folder " + quote(root_.native()) + " is in use.",
                    .cause = owner + " is running in it.",
                    .remedy = "Stop that one, or give this one another folder with -o."}};
}

std::optional<fs::path> OutputFolder::move_campaign_aside(std::span<const fs::path> workers) {
  std::optional<fs::path> aside;
  const auto move_aside = [&](const fs::path& path) {
    if (!present(path)) return;
    if (!aside) {
      make_folder(root_ / "previous");
      aside = unused(root_ / "previous" / date_and_time());
      make_folder(*aside);
    }
    move(path, *aside / path.filename());
  };
  move_aside(private_);
  for (const char* name : kSummaryFiles) move_aside(root_ / name);
  std::ranges::for_each(workers, move_aside);
  for (const char* name : kInstanceFiles) move_aside(root_ / name);
  return aside;
}

void OutputFolder::move_campaign_into(const fs::path& instance) {
  OutputFolder heir{instance};
  heir.claim();
  if (present(state_path())) move(state_path(), heir.state_path());
  for (const char* name : kInstanceFiles) {
    if (present(root_ / name)) move(root_ / name, instance / name);
  }
}

void OutputFolder::claim() {
  make_folder(private_);
  const fs::path file = private_ / "owner";
  if (!lock_owner_file(O_CREAT)) throw in_use();
  if (!owner_) throw system_failure("write " + quote(file.native()));
  check(::ftruncate(owner_.get(), 0), "write " + quote(file.native()));
  write_all(owner_.get(), as_bytes(std::to_string(::getpid()) + "\n" + host_name() + "\n"), file);
  ::fdatasync(owner_.get());  // For other hosts to see. The text only serves messages.
}

void OutputFolder::prepare() {
  claim();
  for (const fs::path& path : list_folder(private_)) {
    std::error_code ignored;  // What cannot be removed does no harm.
    if (path.filename().native().starts_with(".partial")) fs::remove_all(path, ignored);
  }
  for (const Shelf shelf : {Shelf::kQueue, Shelf::kCrashes, Shelf::kHangs}) make_folder(path(shelf));
}

void OutputFolder::keep_journal() {
  const fs::path file = root_ / kJournalPath;
  make_folder(file.parent_path());
  struct stat queue {};
  check(::stat(path(Shelf::kQueue).c_str(), &queue), "read " + quote(path(Shelf::kQueue).native()));
  const Bytes earlier = present(file) ? read_file(file) : Bytes{};
  const std::optional<JournalHeader> header = JournalHeader::parse(as_text(earlier));
  // A host that fails may leave zeroes.
  if (!header || header->queue != queue.st_ino || std::ranges::count(earlier, 0) > 0) {
    std::random_device random;
    save_report(file,
                as_bytes(JournalHeader{std::uint64_t{random()} << 32 | random() | 1, queue.st_ino}.text()));
  }
  journal_.emplace(file, "");

  std::uint32_t next_id = 0;
  for (const std::string& line : text_lines(read_file(file))) {
    if (const std::optional<std::uint32_t> id = parse_id(line)) next_id = std::max(next_id, *id + 1);
  }
  std::map<std::uint32_t, std::string> missing;
  for (const fs::path& entry : list(Shelf::kQueue)) {
    const std::optional<std::uint32_t> id = parse_id(entry.filename().native());
    if (id && *id >= next_id) missing.emplace(*id, entry.filename());
  }
  std::string lines;
  for (const auto& [id, name] : missing) lines += JournalLine{name}.text();
  journal_->append(lines);
  announce();
}

/// NFS holds back what is written to an open file, until any descriptor of it is closed.
void OutputFolder::announce() const { static_cast<void>(open_file(root_ / kJournalPath, O_WRONLY)); }

std::vector<fs::path> OutputFolder::list(Shelf shelf) const {
  if (!present(path(shelf))) return {};
  std::vector<fs::path> paths = list_folder(path(shelf));
  std::erase_if(paths, [](const fs::path& path) { return path.filename().native().starts_with('.'); });
  return paths;
}

fs::path OutputFolder::save(Shelf shelf, const std::string& name, ByteView bytes,
                            std::optional<std::uint32_t> confirmed_path) {
  if (shelf > Shelf::kHangs) make_folder(path(shelf));
  fs::path file = path(shelf) / name;
  const bool finding = shelf != Shelf::kQueue && shelf != Shelf::kTimeouts;
  if (!head_of(bytes).empty()) store_options(file, bytes);
  write_file_atomically(file, input_of(bytes), finding ? Durability::kSynced : Durability::kCached, private_);
  if (shelf == Shelf::kQueue && journal_) {
    journal_->append(JournalLine{name, confirmed_path}.text());
    announce();
  }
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
