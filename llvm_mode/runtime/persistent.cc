// __AFL_LOOP and the __AFL_FUZZ_TESTCASE macros. A looper goes round once for each input of each batch; any
// other process goes round once.

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "base/wire/module.h"
#include "llvm_mode/runtime/afl_host.h"
#include "llvm_mode/runtime/batch_cursor.h"
#include "llvm_mode/runtime/comparisons.h"
#include "llvm_mode/runtime/features.h"
#include "llvm_mode/runtime/harness.h"
#include "llvm_mode/runtime/input_file.h"
#include "llvm_mode/runtime/private_counters.h"
#include "llvm_mode/runtime/rewind/rewind.h"
#include "llvm_mode/runtime/sanitizers.h"
#include "llvm_mode/runtime/server.h"
#include "llvm_mode/runtime/standard_input.h"
#include "llvm_mode/runtime/system.h"

[[gnu::weak, gnu::visibility("default")]] int __afl_sharedmem_fuzzing;

namespace beagle::runtime {
namespace {

/// Room for the largest input. AddressSanitizer reports any use of the part past the current one.
class InputBuffer {
 public:
  std::uint8_t* data() {
    if (data_ == nullptr) {
      data_ = static_cast<std::uint8_t*>(map_own_memory(kCapacity, PROT_READ | PROT_WRITE));
      if (data_ == nullptr) exit_process(1);
      forbid_access(data_, kCapacity);
    }
    return data_;
  }

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] bool filled() const { return filled_; }

  void fill(Input input) {
    copy_bytes(data(), input.data, input.size);
    resize(input.size);
  }

  void fill_from_stdin() {
    std::uint32_t size = 0;
    for (;;) {
      const long count = sys(SYS_read, STDIN_FILENO, data() + size, wire::kMaxInputSize - size);
      if (count == -EINTR) continue;
      if (count <= 0) break;
      size += static_cast<std::uint32_t>(count);
    }
    resize(size);
  }

  void resize(std::uint32_t size) {
    forbid_access(data(), page_ceiling(size_));
    mark_valid(data(), size);
    size_ = size;
    filled_ = true;
  }

 private:
  static constexpr std::size_t kCapacity = wire::kMaxInputSize + kPageSize;

  std::uint8_t* data_ = nullptr;
  std::uint32_t size_ = 0;
  bool filled_ = false;
};

InputBuffer buffer;
BatchCursor cursor;
std::uint64_t rounds;
bool loop_ended;
bool reported_warm;

/// The harness's own mutator is at work for the fuzzer.
bool mutating;

std::size_t cross_over(Input input, const wire::SharedInput& partner, std::size_t limit, unsigned seed) {
  mark_valid(input.data, input.size);
  mark_valid(partner.bytes, partner.size);
  mark_arguments_valid(7);
  return LLVMFuzzerCustomCrossOver(input.data, input.size, partner.bytes, partner.size, buffer.data(), limit,
                                   seed);
}

void mutate(const Connection& fuzzer, Input input) {
  static unsigned calls;
  const wire::Request& request = cursor.request();
  const std::uint32_t limit = input.size > request.max_mutant_size ? input.size : request.max_mutant_size;
  const unsigned seed = request.mutation_seed + calls++;
  buffer.fill(input);
  buffer.resize(limit);
  mutating = true;
  mark_arguments_valid(4);
  const std::size_t size = request.task == wire::Task::kCrossOver
                               ? cross_over(input, fuzzer.orders->partner, limit, seed)
                               : LLVMFuzzerCustomMutator(buffer.data(), input.size, limit, seed);
  mutating = false;
  cursor.finish_mutation(fuzzer,
                         {buffer.data(), static_cast<std::uint32_t>(smaller<std::size_t>(size, limit))});
}

/// Waits for the answer, so that the fuzzer's operators, tokens and scheduler all stay in one place.
std::uint32_t ask_for_mutation(const Connection& fuzzer, std::uint8_t* data, std::uint32_t size,
                               std::uint32_t limit) {
  fuzzer.report->plain_limit = limit;
  fuzzer.report->plain.size = size;
  copy_bytes(fuzzer.report->plain.bytes, data, size);
  std::uint32_t word = 0;
  if (!write_word(wire::kLooperServer.status, wire::kWantsMutation) ||
      !read_word(wire::kLooperServer.control, word)) {
    exit_process(0);
  }
  const wire::SharedInput& answer = fuzzer.orders->plain;
  copy_bytes(data, answer.bytes, answer.size);
  mark_initialised(data, answer.size);
  return answer.size;
}

/// Carries out the fuzzer's other tasks until it has an input to run.
Input next_to_run(const Connection& fuzzer) {
  for (;;) {
    const Input input = cursor.next(fuzzer);
    if (cursor.request().task == wire::Task::kMutate || cursor.request().task == wire::Task::kCrossOver) {
      mutate(fuzzer, input);
      reset_features();
    } else if (cursor.request().task == wire::Task::kServe) {
      become_looper_server();
      cursor = {};
      reported_warm = false;
    } else {
      if (cursor.request().task == wire::Task::kLogComparisons) log_comparisons(fuzzer.report->comparisons);
      return input;
    }
  }
}

bool end_loop(const Connection& fuzzer) {
  loop_ended = true;
  publish_features(fuzzer);
  fuzzer.stop_coverage();
  if (is_persistent_looper()) cursor.retire();
  return false;
}

bool next_round(const Connection& fuzzer, std::uint64_t limit, Input& input) {
  if (loop_ended) return false;
  const std::uint64_t done = rounds++;
  if (done == 0) {
    fuzzer.clear_coverage();
    reset_features();
  }
  if (is_rewinding()) {
    if (done > 0) _exit(0);
    buffer.data();  // Mapped once, before the snapshot.
    input = rewound_input();
    return true;
  }
  if (!is_persistent_looper()) {
    input = {fuzzer.orders->fresh_input, fuzzer.orders->fresh_size};
    return done == 0 || end_loop(fuzzer);
  }
  if (done > 0) {
    // Much of a harness's start-up happens lazily, in its first run.
    if (!reported_warm) fuzzer.report_warm();
    reported_warm = true;
    if (cursor.request().task == wire::Task::kLogComparisons) stop_logging_comparisons();
    cursor.finish_run(fuzzer, wire::Ending::kReturned);
    if (done >= limit) return end_loop(fuzzer);
  }
  input = next_to_run(fuzzer);
  return true;
}

void fill_without_looper() {
  const AflHost* const host = AflHost::get();
  if (host != nullptr && host->shares_input()) return buffer.fill(host->shared_input());
  buffer.fill_from_stdin();
}

/// Under another fuzzer, or none. Leaves the input in the buffer if the program wants it there.
bool next_foreign_round(std::uint64_t limit) {
  AflHost* const host = AflHost::get();
  if (host == nullptr) return rounds++ == 0;
  if (move_private_counters != nullptr) move_private_counters();
  if (!host->next_round(limit)) return false;
  if (__afl_sharedmem_fuzzing != 0) {
    fill_without_looper();
  } else if (rounds++ > 0) {
    restart_standard_input();
  }
  return true;
}

void deliver(const wire::Setup& setup, Input input) {
  if (__afl_sharedmem_fuzzing != 0) return buffer.fill(input);
  if (!is_persistent_looper()) return;  // The fuzzer has written the file.
  struct stat status;
  if (!write_input_file(setup.input_path, input, status) && !write_inherited_input_file(input)) {
    cursor.retire();  // An exit alone would pass for the end of this input's run.
    exit_process(1);
  }
  if (setup.input_on_stdin) restart_standard_input();
}

}  // namespace
}  // namespace beagle::runtime

namespace runtime = beagle::runtime;

[[gnu::visibility("default")]] int __afl_persistent_loop(unsigned limit) {
  const runtime::Connection* const fuzzer = runtime::connection();
  if (fuzzer == nullptr) return runtime::next_foreign_round(limit) ? 1 : 0;
  runtime::Input input{};
  if (!runtime::next_round(*fuzzer, limit, input)) return 0;
  runtime::deliver(fuzzer->orders->setup, input);
  return 1;
}

[[gnu::visibility("default")]] unsigned char* __beagle_input_buffer() { return runtime::buffer.data(); }

[[gnu::visibility("default")]] unsigned __beagle_input_length() {
  if (!runtime::buffer.filled()) runtime::fill_without_looper();
  return runtime::buffer.size();
}

[[gnu::visibility("default")]] int __beagle_is_fuzzing() {
  const bool for_afl = runtime::AflHost::get() != nullptr && runtime::AflHost::get()->is_fuzzing();
  return runtime::connection() != nullptr || for_afl ? 1 : 0;
}

[[gnu::visibility("default")]] int __beagle_next_input(const std::uint8_t** data, std::size_t* size) {
  runtime::Input input{};
  if (const runtime::Connection* const fuzzer = runtime::connection()) {
    if (!runtime::next_round(*fuzzer, UINT64_MAX, input)) return 0;
  } else {
    // AFL keeps no history, so its processes are replaced often enough that leaks do not matter.
    constexpr std::uint64_t kRoundsUnderAfl = 100'000;
    if (!runtime::next_foreign_round(kRoundsUnderAfl)) return 0;
    input = {runtime::buffer.data(), runtime::buffer.size()};
  }
  *data = input.data;
  *size = input.size;
  return 1;
}

std::size_t __beagle_mutate(std::uint8_t* data, std::size_t size, std::size_t max_size) {
  const auto limit =
      static_cast<std::uint32_t>(runtime::smaller<std::size_t>(max_size, beagle::wire::kMaxInputSize));
  const auto used = static_cast<std::uint32_t>(runtime::smaller<std::size_t>(size, limit));
  if (!runtime::mutating || limit == 0) return used;
  return runtime::ask_for_mutation(*runtime::connection(), data, used, limit);
}

[[gnu::visibility("default")]] void __beagle_reject_input() {
  if (runtime::clear_private_counters != nullptr) runtime::clear_private_counters();
  if (runtime::connection() == nullptr) return runtime::AflHost::get()->clear_coverage();
  runtime::connection()->clear_coverage();
  runtime::reset_features();
}
