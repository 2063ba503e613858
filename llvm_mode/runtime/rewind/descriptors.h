#pragma once

#include <cstdint>

#include "llvm_mode/runtime/rewind/paths.h"

namespace beagle::runtime {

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
  void start(Paths& paths);
  void remember();
  void undo();

  /// Null if `fd` is not open.
  [[nodiscard]] OpenFile* find(int fd);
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
  struct Slot {
    bool open;
    bool close_on_exec;
    std::uint8_t file;
  };
  struct Table {
    Slot slots[kCapacity];
    /// No file from this index on is in use.
    int file_limit;
    OpenFile files[kCapacity];
  };

  [[nodiscard]] int lowest_free(int lowest) const;
  void attach(int fd, int file, bool close_on_exec);
  void install(int fd, const OpenFile& file, bool close_on_exec);
  static void make_real(OpenFile& file, Paths& paths);
  static void copy(Table& to, const Table& from);

  Table now_;
  Table remembered_;
};

}  // namespace beagle::runtime
