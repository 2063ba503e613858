#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/parallel/options.h"
#include "engine/parallel/peer.h"
#include "engine/storage/output_folder.h"

namespace beagle {

/// The folder that holds the instance at `root` and its peers.
[[nodiscard]] std::filesystem::path shared_folder_of(const std::filesystem::path& root);

/// Everything that a campaign imports from, and how far it has come with each. Sources are never removed.
class Sources {
 public:
  Sources(const SyncOptions& options, const OutputFolder& folder);
  Sources(const Sources&) = delete;
  Sources& operator=(const Sources&) = delete;

  /// Adds the -F folders the first time, and the peers that have appeared.
  void discover();

  [[nodiscard]] std::size_t size() const { return all_.size(); }
  [[nodiscard]] Source& operator[](std::size_t index) { return *all_[index].source; }
  /// Null unless a peer with a queue has that label.
  [[nodiscard]] const Peer* peer(const std::string& label) const;

  /// Comes before discover().
  void load(StateReader& in);
  void save(StateWriter& out) const;
  /// Brings up to `most` of AFL's cursors in .synced up to date. They take turns.
  void write_cursors(std::size_t most);

 private:
  struct Known {
    /// Names its position in the saved state: a peer's label, or a foreign folder's absolute path.
    std::string key;
    std::unique_ptr<Source> source;
    const Peer* peer = nullptr;
    std::uint32_t written_cursor = 0;
  };

  void add_peer(const std::string& label, const std::filesystem::path& root);
  void add(Known known);

  const SyncOptions& options_;
  const OutputFolder& folder_;
  const std::filesystem::path shared_;
  const std::string own_label_;
  std::vector<Known> all_;
  std::map<std::string, const Peer*> peers_;
  /// Saved positions of sources that have not appeared since this start.
  std::map<std::string, Bytes> absent_;
  std::size_t next_cursor_ = 0;
};

}  // namespace beagle
