#include "engine/storage/journal.h"

#include <charconv>
#include <cinttypes>

#include "base/text.h"

namespace beagle {

std::string JournalHeader::text() const {
  return format("beagle-journal-1 %016" PRIx64 " %016" PRIx64 "\n", campaign, queue);
}

std::optional<JournalHeader> JournalHeader::parse(std::string_view journal) {
  if (journal.size() < kSize) return std::nullopt;
  JournalHeader header;
  std::from_chars(&journal[17], &journal[33], header.campaign, 16);
  std::from_chars(&journal[34], &journal[50], header.queue, 16);
  return journal.starts_with(header.text()) ? std::optional{header} : std::nullopt;
}

std::string JournalLine::text() const {
  return std::string{name} + (confirmed_path ? format("\t%08x\n", *confirmed_path) : "\n");
}

JournalLine JournalLine::parse(std::string_view line) {
  const std::size_t tab = line.find('\t');
  if (tab == std::string_view::npos) return {line};
  std::uint32_t path = 0;
  std::from_chars(line.data() + tab + 1, line.data() + line.size(), path, 16);
  return {line.substr(0, tab), path};
}

}  // namespace beagle
