#pragma once

#include <map>
#include <vector>

#include "engine/feedback/trace.h"

namespace beagle {

/// The faulty places that one of afl-cc's checking builds has shown, each a hit in its trace. Triage may take
/// a fault for the mere result of a bad access in the same run, so a place is new again when it shows without
/// one that has been there each time so far.
class FaultSites {
 public:
  [[nodiscard]] bool is_new(Trace sites) const;
  void add(Trace sites);

  [[nodiscard]] static bool has_bad_access(Trace sites);

 private:
  /// The bad accesses that each has always come with.
  std::map<Hit, std::vector<Hit>> companions_;
};

}  // namespace beagle
