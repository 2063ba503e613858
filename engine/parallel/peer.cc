#include "engine/parallel/peer.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/unique_fd.h"
#include "engine/storage/folder_reader.h"
#include "engine/storage/journal.h"

namespace beagle {
namespace {

/// Of the journal, at a time: about a thousand names.
constexpr std::size_t kPiece = 64U << 10;

UniqueFd open_to_read(const std::filesystem::path& path, int flags = 0) {
  return UniqueFd{::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | flags)};
}

std::optional<JournalHeader> header_of(const UniqueFd& journal) {
  std::array<char, JournalHeader::kSize> text{};
  if (!journal || ::pread(journal.get(), text.data(), text.size(), 0) != std::ssize(text))
    return std::nullopt;
  return JournalHeader::parse({text.data(), text.size()});
}

}  // namespace

Peer::Peer(std::string label, const std::filesystem::path& root, std::uint32_t next_id, Filter skips)
    : Source{std::move(label), root / Shelf::kQueue},
      journal_{root / kJournalPath},
      skips_{std::move(skips)},
      offered_{.next_id = next_id},
      committed_{offered_} {}

/// Both files are opened anew each time, which is what makes NFS drop its cached attributes and names.
void Peer::look() {
  const UniqueFd queue = open_to_read(folder_, O_DIRECTORY);
  struct stat folder {};
  has_queue_ = queue && ::fstat(queue.get(), &folder) == 0;
  has_journal_ = unread_ = false;
  if (!has_queue_) return stop_watching();

  const UniqueFd journal = open_to_read(journal_);
  const std::optional<JournalHeader> header = header_of(journal);
  struct stat status {};
  has_journal_ = header && header->queue == folder.st_ino && ::fstat(journal.get(), &status) == 0;
  if (!header || !has_journal_) {
    follow(folder.st_ino);
    return watch(Stamp::of(folder));
  }
  follow(header->campaign);
  stop_watching();
  const auto size = static_cast<std::uint64_t>(status.st_size);
  if (offered_.offset < JournalHeader::kSize || offered_.offset > size)
    offered_.offset = JournalHeader::kSize;
  unread_ = offered_.offset < size;
}

void Peer::follow(std::uint64_t campaign) {
  if (offered_.campaign != 0 && offered_.campaign != campaign) {
    inbox_.clear();
    stop_watching();
    listed_end_ = 0;
    committed_ = offered_ = {};
  }
  committed_.campaign = offered_.campaign = campaign;
}

std::optional<Offer> Peer::take(Bytes& bytes) {
  if (inbox_.ready(Clock::now())) return inbox_.take(bytes);
  read_journal();
  return std::nullopt;
}

void Peer::read_journal() {
  unread_ = false;
  const UniqueFd journal = open_to_read(journal_);
  const std::optional<JournalHeader> header = header_of(journal);
  if (!header || header->campaign != offered_.campaign) return;
  std::array<char, kPiece> piece;
  const ssize_t size =
      ::pread(journal.get(), piece.data(), piece.size(), static_cast<off_t>(offered_.offset));
  if (size <= 0) return;
  std::string_view rest{piece.data(), static_cast<std::size_t>(size)};
  // NFS shows zeroes in place of what is still on its way.
  rest = rest.substr(0, rest.find('\0'));
  unread_ = rest.size() == kPiece && rest.find('\n') != std::string_view::npos;

  for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1)) {
    const auto [name, confirmed_path] = JournalLine::parse(rest.substr(0, end));
    const std::uint64_t offset = std::exchange(offered_.offset, offered_.offset + end + 1);
    const std::optional<ParsedName> parsed = parse_name(name);
    if (!parsed || name.find('/') != std::string_view::npos) continue;
    const bool trimmed = parsed->id < offered_.next_id;
    if (!trimmed) offered_.next_id = parsed->id + 1;
    if (!skips_(*parsed)) inbox_.add({std::string{name}, parsed->id, offset, true, trimmed, confirmed_path});
  }
}

std::optional<Source::Listing> Peer::list_new() {
  std::map<std::uint32_t, std::string> unseen;
  std::size_t names = 0;
  std::uint32_t end = 0;
  const auto note = [&](std::string_view name) {
    const std::optional<std::uint32_t> id = parse_id(name);
    if (!id) return;
    ++names;
    end = std::max(end, *id + 1);
    if (*id >= offered_.next_id) unseen.emplace(*id, name);
  };
  if (!for_each_name(folder_, note)) return std::nullopt;
  if (end < offered_.next_id) {
    // A new campaign has begun there.
    inbox_.clear();
    committed_.next_id = offered_.next_id = listed_end_ = 0;
    return std::nullopt;
  }

  std::size_t added = 0;
  for (auto& [id, name] : unseen) {
    // A listing may miss a file that is added meanwhile, and show the next. So a gap must show twice.
    if (id > offered_.next_id && id >= listed_end_) break;
    offered_.next_id = id + 1;
    ++added;
    const std::optional<ParsedName> parsed = parse_name(name);
    if (parsed && !skips_(*parsed)) inbox_.add({std::move(name), id});
  }
  listed_end_ = end;
  return Listing{names, added, added < unseen.size()};
}

void Peer::commit() {
  committed_ = offered_;
  inbox_.for_each([&](const Offer& offer) {
    committed_.offset = std::min(committed_.offset, offer.offset);
    if (!offer.trimmed) committed_.next_id = std::min(committed_.next_id, offer.id);
  });
}

void Peer::save(StateWriter& out) const {
  FieldWriter{out}(committed_.campaign, committed_.offset, committed_.next_id);
}

void Peer::load(StateReader& in) {
  FieldReader{in}(committed_.campaign, committed_.offset, committed_.next_id);
  offered_ = committed_;
}

}  // namespace beagle
