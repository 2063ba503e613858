#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/state.h"
#include "engine/parallel/inbox.h"

namespace beagle {

/// Calls `visit` on each name in `folder` that is not hidden. False if it could not be read to its end.
bool for_each_name(const std::filesystem::path& folder, const std::function<void(std::string_view)>& visit);

/// A folder of inputs that another fuzzer adds to. Its work comes in three steps, by rising cost: look(),
/// list() and take(). The folder may be missing or unreadable at any time.
class Source {
 public:
  using Clock = Inbox::Clock;

  Source(std::string label, const std::filesystem::path& folder)
      : folder_{folder}, inbox_{folder}, label_{std::move(label)} {}
  virtual ~Source() = default;

  /// What follows "sync:" in the names of imports.
  [[nodiscard]] const std::string& label() const { return label_; }

  /// Finds out whether anything is new, at a cost that does not depend on what the folder holds.
  virtual void look() = 0;

  /// Its offers come from listings.
  [[nodiscard]] bool watched() const { return stamp_ != Stamp{}; }
  [[nodiscard]] bool needs_listing() const { return needs_listing_; }
  /// Gives the share of the names, 0 to 1, that were new.
  double list();

  [[nodiscard]] virtual bool ready(Clock::time_point now) const { return inbox_.ready(now); }
  /// Some files are known, whether or not they are ready.
  [[nodiscard]] bool has_offers() const { return !inbox_.empty(); }
  /// One step towards the next input: see Inbox::take(). Needs ready().
  virtual std::optional<Offer> take(Bytes& bytes) { return inbox_.take(bytes); }

  /// All that was taken has been dealt with, so a resume may start after it.
  virtual void commit() = 0;
  /// The position at the last commit().
  virtual void save(StateWriter& out) const = 0;
  virtual void load(StateReader& in) = 0;

 protected:
  struct Listing {
    std::size_t names = 0;
    std::size_t added = 0;
    /// Some names have to wait for another listing.
    bool held_back = false;
  };

  /// For look(): asks for a listing if the folder's `stamp` says that one may show something new.
  void watch(const Stamp& stamp);
  void stop_watching();
  /// Adds the files that are new to the inbox. Nothing if the folder has to be listed again.
  virtual std::optional<Listing> list_new() = 0;

  const std::filesystem::path folder_;
  Inbox inbox_;

 private:
  std::string label_;
  Stamp stamp_;
  Clock::time_point stamp_seen_{};
  bool needs_listing_ = false;
  /// Listings since the stamp last changed: none, only early ones, or one that can have missed nothing.
  enum class Listed { kNot, kEarly, kForGood } listed_ = Listed::kNot;
};

}  // namespace beagle
