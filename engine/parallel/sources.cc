#include "engine/parallel/sources.h"

#include <fcntl.h>

#include <algorithm>
#include <cctype>
#include <fstream>

#include "base/files.h"
#include "engine/parallel/foreign_folder.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

/// For a campaign that lies in the shared folder itself. No instance's name has a dot.
constexpr const char* kTopLabel = "top.level";

/// A folder's name, made fit to be a field of a file's name.
std::string label_of(std::string_view name) {
  constexpr std::size_t kLongest = 100;
  std::string label{name.substr(0, kLongest)};
  std::ranges::replace_if(
      label, [](unsigned char c) { return std::isgraph(c) == 0 || c == ',' || c == ':'; }, '_');
  return label;
}

/// Opening the folder first makes NFS check whether a name that was missing still is.
bool holds_queue(const fs::path& root) {
  const UniqueFd folder{::open(root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  return folder && ::faccessat(folder.get(), "queue/", F_OK, 0) == 0;
}

}  // namespace

fs::path shared_folder_of(const fs::path& root) { return root.has_parent_path() ? root.parent_path() : "."; }

Sources::Sources(const SyncOptions& options, const OutputFolder& folder)
    : options_{options},
      folder_{folder},
      shared_{shared_folder_of(folder.root())},
      own_label_{label_of(folder.root().filename().native())} {}

void Sources::discover() {
  while (all_.size() < options_.foreign.size()) {
    const fs::path& path = options_.foreign[all_.size()];
    add({fs::absolute(path).lexically_normal() / "",
         std::make_unique<ForeignFolder>("foreign." + std::to_string(all_.size()), path)});
  }
  if (!options_.with_peers) return;
  for_each_name(shared_, [&](std::string_view name) {
    const bool top = name == name_of(Shelf::kQueue) && !holds_queue(shared_ / name);
    const std::string label = top ? kTopLabel : label_of(name);
    if (label == own_label_ || peers_.contains(label)) return;
    const fs::path root = top ? shared_ : shared_ / name;
    if (holds_queue(root)) add_peer(label, root);
  });
}

void Sources::add_peer(const std::string& label, const fs::path& root) {
  std::uint32_t cursor = 0;
  std::ifstream file{folder_.root() / ".synced" / label, std::ios::binary};
  if (!file.read(reinterpret_cast<char*>(&cursor), sizeof cursor)) cursor = 0;
  // What a peer has imported is read from its finder, or each find would be read once for every peer.
  const auto skips = [this](const ParsedName& name) {
    return !name.peer.empty() && (name.peer == own_label_ || peer(name.peer) != nullptr);
  };
  auto source = std::make_unique<Peer>(label, root, cursor, skips);
  const Peer* const added = peers_[label] = source.get();
  add({label, std::move(source), added, cursor});
}

void Sources::add(Known known) {
  if (const auto saved = absent_.extract(known.key)) {
    StateReader in{saved.mapped()};
    known.source->load(in);
  }
  known.source->look();
  all_.push_back(std::move(known));
}

const Peer* Sources::peer(const std::string& label) const {
  const auto found = peers_.find(label);
  return found != peers_.end() && found->second->has_queue() ? found->second : nullptr;
}

void Sources::load(StateReader& in) {
  while (!in.at_end()) {
    const std::string key = in.get_text();
    absent_[key] = in.get_list<std::uint8_t>();
  }
}

void Sources::save(StateWriter& out) const {
  for (const auto& [key, position] : absent_) {
    out.put_text(key);
    out.put_list(position);
  }
  for (const Known& known : all_) {
    StateWriter position;
    known.source->save(position);
    out.put_text(known.key);
    out.put_list(position.bytes());
  }
}

void Sources::write_cursors(std::size_t most) {
  for (std::size_t left = all_.size(); left > 0 && most > 0; --left) {
    Known& known = all_[next_cursor_++ % all_.size()];
    if (known.peer == nullptr || known.peer->next_id() == known.written_cursor) continue;
    known.written_cursor = known.peer->next_id();
    StateWriter word;
    word.put(known.written_cursor);
    // In place, as AFL does: replacing a file by a new one makes ext4 go to the disk.
    const fs::path file = folder_.root() / ".synced" / known.key;
    write_all(open_file(file, O_WRONLY | O_CREAT).get(), word.bytes(), file);
    --most;
  }
}

}  // namespace beagle
