#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/paths.h"

namespace beagle::runtime {

/// -1 unless all of `text` is a decimal number.
[[nodiscard]] int descriptor_number(const char* text);

/// What a descriptor and its duplicates share.
struct OpenFile {
  enum class Kind : std::uint8_t { kReal, kNullDevice, kMemory };
  Kind kind;
  /// The real descriptor belongs to the snapshot, so it is never closed.
  bool kept;
  /// Its position must be put back to `offset` before this run uses it.
  bool seek_due;
  std::uint16_t users;
  int real;
  int flags;
  MemoryFile* file;
  long offset;
};

/// The program's descriptor table, kept in memory so that opening, duplicating and closing cost no system
/// call and are undone by a copy. Its numbers have nothing to do with the kernel's.
class Descriptors {
 public:
  /// Takes over the descriptors that are open.
  [[nodiscard]] bool start(Paths& paths);
  /// Must follow any change to RLIMIT_NOFILE.
  void read_limit();
  void remember();
  void undo();

  /// Null if `fd` is not open.
  [[nodiscard]] OpenFile* find(int fd);
  /// Whether `fd` is still what the kernel knows by that number.
  [[nodiscard]] bool is_inherited(int fd) const {
    return fd < kCapacity && now_.slots[fd].open && now_.slots[fd].inherited;
  }
  /// The kernel's descriptor for `fd`, opened now if need be; -1 if `fd` is not open.
  [[nodiscard]] int real(int fd, Paths& paths);
  /// Moves every file that is read from memory to the kernel.
  void make_all_real(Paths& paths);

  /// Gives up unless add() will succeed.
  void need_room() const;
  [[nodiscard]] int add(const OpenFile& file, bool close_on_exec);
  /// dup(2) to the lowest free number from `lowest`, and dup2(2).
  [[nodiscard]] long duplicate(int fd, int lowest, bool close_on_exec);
  [[nodiscard]] long duplicate_onto(int fd, int target, bool close_on_exec);
  long close(int fd);
  void close_range(unsigned first, unsigned last);

  /// Needs an open `fd`.
  [[nodiscard]] bool& close_on_exec(int fd) { return now_.slots[fd].close_on_exec; }

  /// A run that needs more goes to a fresh process. The fork server's own descriptors lie above.
  static constexpr int kCapacity = 128;

 private:
  static constexpr int kMaxHigh = 64;

  struct Slot {
    bool open;
    bool inherited;
    bool close_on_exec;
    std::uint8_t file;
  };
  struct Table {
    Slot slots[kCapacity];
    /// A bit for each of high_ that has been closed.
    std::uint64_t high_closed;
    /// No file from this index on is in use.
    int file_limit;
    OpenFile files[kCapacity];
  };

  [[nodiscard]] bool take_over(int fd, Paths& paths);
  /// The bit for an open descriptor above the table, or 0.
  [[nodiscard]] std::uint64_t high_bit(int fd) const;
  [[nodiscard]] int lowest_free(int lowest) const;
  void attach(int fd, int file, bool close_on_exec);
  void install(int fd, const OpenFile& file, bool close_on_exec);
  static void make_real(OpenFile& file, Paths& paths);
  static void copy(Table& to, const Table& from);

  /// No new descriptor has this number or a higher one.
  int limit_;
  /// Those above the table that were open at the start. A run can only close them.
  int high_count_;
  int high_[kMaxHigh];
  Table now_;
  Table remembered_;
};

}  // namespace beagle::runtime
