#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/evaluation/evaluator.h"
#include "engine/mutation/patches.h"

namespace beagle {

/// The operation of the runs that find checksums and repair them.
inline constexpr std::string_view kChecksum = "checksum";

/// The comparisons at which the target tests a sum that it has computed against one that the input stores.
class Checksums {
 public:
  /// While one lives, every known checksum passes its test.
  class Forcing {
   public:
    explicit Forcing(Checksums& checksums) : evaluator_{checksums.evaluator_} {
      evaluator_.force(checksums.forced_);
    }
    Forcing(const Forcing&) = delete;
    Forcing& operator=(const Forcing&) = delete;
    ~Forcing() { evaluator_.force({}); }

   private:
    Evaluator& evaluator_;
  };

  explicit Checksums(Evaluator& evaluator) : evaluator_{evaluator} {}

  /// Does nothing if the site's slot is taken.
  void add(std::uint32_t site, bool stored_on_left);
  /// Without those that have been given up, because inputs could seldom be repaired for them.
  [[nodiscard]] std::span<const std::uint32_t> sites() const { return forced_; }

  /// `input` with the sums that the target computes for it, as far as their places can be found.
  [[nodiscard]] Bytes repair(ByteView input);

 private:
  struct Record {
    std::uint32_t site;
    bool stored_on_left;
    std::uint32_t repairs = 0, failures = 0;
  };

  /// A test that would have failed: `found` is the stored sum.
  struct Mismatch {
    Record* record;
    OperandPair sums;

    [[nodiscard]] bool is_like(const Mismatch& other) const {
      return record == other.record && sums.found == other.sums.found;
    }
  };

  struct Audit {
    Bytes input;
    /// In the order of the tests.
    std::vector<Mismatch> mismatches{};
    /// How far the run went.
    std::size_t comparisons = 0;
  };

  [[nodiscard]] Audit audit(Bytes input);
  [[nodiscard]] static bool mend_all(Audit& broken);
  [[nodiscard]] std::optional<Audit> mend_last(const Audit& broken);

  Evaluator& evaluator_;
  std::vector<Record> records_;
  std::vector<std::uint32_t> forced_;
  int audits_left_ = 0;
};

/// The edits that put `pair.wanted` where `input` holds `pair.found`, and move nothing.
[[nodiscard]] std::vector<Patch> patches_in_place(ByteView input, const OperandPair& pair);

}  // namespace beagle
