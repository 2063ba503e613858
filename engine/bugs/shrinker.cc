#include "engine/bugs/shrinker.h"

#include <algorithm>

#include "engine/bugs/consequences.h"
#include "engine/bugs/minimise.h"

namespace beagle {
namespace {

using Sites = std::vector<Hit>;

/// Works out from replays which of a checking build's sites is a bug's, so that rewound runs can judge the
/// rest.
class SiteSearch {
 public:
  explicit SiteSearch(Sites suspects) : suspects_{std::move(suspects)} {}

  /// Whether a run with these sites shows the bug. Nothing if only a replay can tell.
  [[nodiscard]] std::optional<bool> guess(const Sites& sites) const {
    const std::size_t present = suspects_that(true, sites).size();
    return present == 0 || present == suspects_.size() ? std::optional{present != 0} : std::nullopt;
  }
  /// After a guess that gave nothing.
  void learn(const Sites& sites, bool shown) { suspects_ = suspects_that(shown, sites); }

 private:
  [[nodiscard]] Sites suspects_that(bool are_among, const Sites& sites) const {
    Sites kept = suspects_;
    std::erase_if(kept, [&](Hit site) { return std::ranges::binary_search(sites, site) != are_among; });
    return kept;
  }

  Sites suspects_;
};

bool has_site(const Fault& fault) {
  return fault.kind != kLeak && (fault.recovered || is_caught(fault) || fault.kind == kHugeAllocation);
}

}  // namespace

void shrink(Bug& bug, Laboratory& laboratory, std::chrono::milliseconds limit,
            const std::function<bool()>& in_time) {
  using namespace std::chrono_literals;
  const auto shows = [&](ByteView candidate) {
    Examination seen = laboratory.examine(bug.invocation, candidate, limit);
    if (!seen.prefer([&](const Fault& fault) { return same_fault(fault, bug.fault); }) || !seen.fault)
      return false;
    bug.fault = std::move(*seen.fault);
    bug.input = Bytes{candidate.begin(), candidate.end()};
    return true;
  };
  const auto start = std::chrono::steady_clock::now();
  static_cast<void>(shows(bug.input));
  // Some of the smaller inputs will hang.
  limit = std::chrono::ceil<std::chrono::milliseconds>(50ms + 3 * (std::chrono::steady_clock::now() - start));

  const auto sites_of = [&](ByteView input) { return laboratory.fault_sites(bug.invocation, input, limit); };
  if (const Sites first = has_site(bug.fault) ? sites_of(bug.input).value_or(Sites{}) : Sites{};
      !first.empty()) {
    SiteSearch search{first};
    const auto keeps = [&](ByteView candidate) {
      const Sites sites = sites_of(candidate).value_or(Sites{});
      if (const std::optional<bool> guess = search.guess(sites)) return *guess;
      const bool shown = shows(candidate);
      search.learn(sites, shown);
      return shown;
    };
    const Bytes smallest = minimise(Bytes{bug.input}, keeps, in_time);
    bug.minimised = in_time();
    // One site may be an overflow with one input, and a use after free with another.
    if (shows(smallest)) return;
  }
  static_cast<void>(minimise(Bytes{bug.input}, shows, in_time));
  bug.minimised = in_time();
}

}  // namespace beagle
