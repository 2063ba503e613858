#include "engine/parallel/source.h"

#include <dirent.h>

#include <cerrno>
#include <memory>
#include <utility>

namespace beagle {
namespace {

/// On the coarsest file systems, files that are added this long after each other may leave one stamp.
constexpr std::chrono::seconds kStampResolution{2};

}  // namespace

bool for_each_name(const std::filesystem::path& folder, const std::function<void(std::string_view)>& visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream{::opendir(folder.c_str()), ::closedir};
  if (!stream) return false;
  for (;;) {
    errno = 0;
    const dirent* const entry = ::readdir(stream.get());
    if (entry == nullptr) return errno == 0;
    if (entry->d_name[0] != '.') visit(entry->d_name);
  }
}

void Source::watch(const Stamp& stamp) {
  if (std::exchange(stamp_, stamp) != stamp) {
    stamp_seen_ = Clock::now();
    listed_ = Listed::kNot;
  }
  needs_listing_ = listed_ == Listed::kNot ||
                   (listed_ == Listed::kEarly && Clock::now() >= stamp_seen_ + kStampResolution);
}

void Source::stop_watching() {
  stamp_ = {};
  needs_listing_ = false;
}

double Source::list() {
  needs_listing_ = false;
  const bool late = Clock::now() >= stamp_seen_ + kStampResolution;
  const std::optional<Listing> listing = list_new();
  if (!listing) return 0;
  listed_ = late && !listing->held_back ? Listed::kForGood : Listed::kEarly;
  return listing->names == 0 ? 0 : static_cast<double>(listing->added) / static_cast<double>(listing->names);
}

}  // namespace beagle
