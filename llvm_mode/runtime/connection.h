#pragma once

#include <cstdint>

#include "base/wire/protocol.h"
#include "base/wire/simd.h"

namespace beagle::runtime {

/// The memory shared with the fuzzer.
struct Connection {
  const wire::Orders* orders;
  const std::uint8_t* seen;
  wire::Report* report;
  wire::Coverage* coverage;

  /// Safe to index the map with, whatever the program did to the report.
  [[nodiscard]] std::uint32_t edge_count() const {
    const auto count = static_cast<std::uint32_t>(__atomic_load_n(&report->edge_count, __ATOMIC_RELAXED));
    return count <= wire::kFeatures.first ? count : 0;
  }

  /// Forgets the coverage so far.
  void clear_coverage() const;
  /// Sends all further coverage to memory that nobody reads.
  void stop_coverage() const;
  /// Tells the fuzzer that the one-off costs of starting this looper are paid.
  void report_warm() const;
};

/// Null if no fuzzer started this process. The first call connects.
const Connection* connection();

}  // namespace beagle::runtime
