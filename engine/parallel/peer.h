#pragma once

#include <cstdint>
#include <functional>

#include "engine/parallel/source.h"
#include "engine/storage/file_names.h"

namespace beagle {

/// Another instance of the campaign, whose queue is read in the order of its ids. Beagle's instances keep a
/// journal. AFL's do not, so their queues are listed whenever they have changed.
class Peer : public Source {
 public:
  /// Whether an entry need not be read.
  using Filter = std::function<bool(const ParsedName&)>;

  /// `root` holds queue/. `next_id` is the first id to read, unless load() says otherwise.
  Peer(std::string label, const std::filesystem::path& root, std::uint32_t next_id, Filter skips);

  /// As of the last look().
  [[nodiscard]] bool has_queue() const { return has_queue_; }
  [[nodiscard]] bool has_journal() const { return has_journal_; }
  /// AFL's cursor, as of the last commit().
  [[nodiscard]] std::uint32_t next_id() const { return committed_.next_id; }

  void look() override;
  [[nodiscard]] bool ready(Clock::time_point now) const override { return unread_ || inbox_.ready(now); }
  std::optional<Offer> take(Bytes& bytes) override;
  void commit() override;
  void save(StateWriter& out) const override;
  void load(StateReader& in) override;

 private:
  struct Position {
    /// Which campaign the ids belong to; 0 if that is not known yet.
    std::uint64_t campaign = 0;
    /// In the journal.
    std::uint64_t offset = 0;
    std::uint32_t next_id = 0;
  };

  std::optional<Listing> list_new() override;
  void follow(std::uint64_t campaign);
  void read_journal();

  const std::filesystem::path journal_;
  Filter skips_;
  bool has_queue_ = false;
  bool has_journal_ = false;
  /// The journal goes on beyond `offered_`.
  bool unread_ = false;
  /// One more than the highest id in the last listing.
  std::uint32_t listed_end_ = 0;
  Position offered_;
  Position committed_;
};

}  // namespace beagle
