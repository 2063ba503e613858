#pragma once

#include <sys/stat.h>

#include <cstdint>

#include "llvm_mode/runtime/batch_cursor.h"
#include "llvm_mode/runtime/connection.h"

namespace beagle::runtime {

/// A file that runs read from memory.
struct MemoryFile {
  const char* path;
  const std::uint8_t* data;
  struct stat status;
};

/// What a path leads to.
struct Destination {
  enum class Kind : std::uint8_t { kAskKernel, kMissing, kNullDevice, kMemory };
  Kind kind;
  bool is_link;
  MemoryFile* file;
};

/// Answers for the file system without asking the kernel in each run: for the input, which is only written
/// out if a run needs a real file, and for the small files that libc reads in every run, such as the time
/// zone.
class Paths {
 public:
  [[nodiscard]] bool start(const wire::Setup& setup);
  void begin_run(Input input);

  [[nodiscard]] MemoryFile& input() { return input_; }
  [[nodiscard]] const struct stat& null_status() const { return null_status_; }
  [[nodiscard]] bool is_input(const struct stat& status) const;
  [[nodiscard]] bool is_null_device(const struct stat& status) const;

  /// In the prefix nothing is known of the input but that it is there. After kAskKernel the kernel's answer
  /// will be right.
  [[nodiscard]] Destination look_up(int folder, const char* path);

  /// Leaves the prefix, and makes the input's file hold this run's input.
  void write_out_input();
  /// The run is about to change files, so from here on only the kernel knows.
  void files_will_change();
  [[nodiscard]] bool have_changed() const { return files_changed_; }
  void folder_will_change() { moved_ = true; }

 private:
  static constexpr std::uint32_t kCapacity = 64;
  static constexpr std::uint32_t kMaxPathSize = 256;
  static constexpr std::uint32_t kMaxFileSize = 64U << 10;

  struct Entry {
    char path[kMaxPathSize];
    Destination destination;
    MemoryFile file;
  };

  Destination examine(Entry& entry, std::uint8_t* storage);

  MemoryFile input_;
  struct stat null_status_;
  bool input_written_;
  /// In this run.
  bool files_changed_;
  bool moved_;
  /// In any run. What the entries say may be out of date for good.
  bool files_ever_changed_;
  std::uint32_t count_;
  std::uint64_t input_hash_;
  std::uint64_t hashes_[kCapacity];
  Entry entries_[kCapacity];
  std::uint8_t contents_[kCapacity][kMaxFileSize];
};

}  // namespace beagle::runtime
