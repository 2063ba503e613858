#include "engine/parallel/foreign_folder.h"

#include <fcntl.h>

#include "base/unique_fd.h"
#include "engine/parallel/options.h"

namespace beagle {

void ForeignFolder::look() {
  const UniqueFd folder{::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  struct stat status {};
  if (!folder || ::fstat(folder.get(), &status) < 0) return stop_watching();
  watch(Stamp::of(status));
}

std::optional<Source::Listing> ForeignFolder::list_new() {
  Listing listing;
  const auto note = [&](std::string_view name) {
    ++listing.names;
    if (!offered_.insert(hash_of_name(name)).second) return;
    ++listing.added;
    inbox_.add({std::string{name}});
  };
  return for_each_name(folder_, note) ? std::optional{listing} : std::nullopt;
}

std::optional<Offer> ForeignFolder::take(Bytes& bytes) {
  std::optional<Offer> offer = inbox_.take(bytes);
  if (!offer) return std::nullopt;
  offer->id = static_cast<std::uint32_t>(taken_.size());
  taken_.push_back(hash_of_name(offer->name));
  return offer;
}

void ForeignFolder::save(StateWriter& out) const {
  out.put_list(std::vector(taken_.begin(), taken_.begin() + static_cast<std::ptrdiff_t>(committed_)));
}

void ForeignFolder::load(StateReader& in) {
  taken_ = in.get_list<std::uint64_t>();
  offered_.insert(taken_.begin(), taken_.end());
  commit();
}

}  // namespace beagle
