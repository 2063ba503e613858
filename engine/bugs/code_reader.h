#pragma once

#include <map>
#include <string>

#include "engine/bugs/fault.h"
#include "engine/bugs/source_shape.h"
#include "engine/bugs/symbolizer.h"

namespace beagle {

/// Learns from a program's source, or else its machine code, what a stack alone does not tell about a fault.
class CodeReader {
 public:
  /// Sets Frame::helper for the top frames that only carry out a failure. Call it before place_fault().
  void mark_helpers(Fault& fault, Symbolizer& symbolizer);

  /// A wild pointer or index faults at whichever of several uses in a row comes to a bad page first. Gives
  /// such a fault keys that those lines share. Call it after place_fault().
  void link_neighbours(Fault& fault);

 private:
  /// Empty if the file cannot be read.
  [[nodiscard]] const SourceShape& source(const std::string& file);
  [[nodiscard]] bool never_returns(const Frame& frame, Symbolizer& symbolizer);

  std::map<std::string, SourceShape> sources_;
  std::map<std::pair<std::string, std::uint64_t>, bool> never_returns_;
};

}  // namespace beagle
