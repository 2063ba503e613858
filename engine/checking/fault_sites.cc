#include "engine/checking/fault_sites.h"

#include <algorithm>

#include "base/wire/checking.h"

namespace beagle {
namespace {

bool is_access_site(Hit site) { return bucket_of(site) == wire::kBadAccess; }

}  // namespace

bool FaultSites::has_bad_access(Trace sites) { return std::ranges::any_of(sites, is_access_site); }

bool FaultSites::is_new(Trace sites) const {
  return std::ranges::any_of(sites, [&](Hit site) {
    const auto known = companions_.find(site);
    return known == companions_.end() || !std::ranges::includes(sites, known->second);
  });
}

void FaultSites::add(Trace sites) {
  for (const Hit site : sites) {
    const auto [known, first] = companions_.try_emplace(site);
    if (first) std::ranges::copy_if(sites, std::back_inserter(known->second), is_access_site);
    std::erase_if(known->second, [&](Hit other) { return !std::ranges::binary_search(sites, other); });
  }
}

}  // namespace beagle
