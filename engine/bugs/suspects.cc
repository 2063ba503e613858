#include "engine/bugs/suspects.h"

#include "base/text_file.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using Record = Suspect::Record;

/// Nothing for a folder that holds no inputs.
std::optional<Record> record_in(const fs::path& folder) {
  constexpr Record kByShelf[] = {Record::kQueued,  Record::kCrashed,  Record::kHung,
                                 Record::kCrashed, Record::kTimedOut, Record::kChecked};
  const std::optional<Shelf> shelf = shelf_named(folder);
  return shelf ? std::optional{kByShelf[static_cast<int>(*shelf)]} : std::nullopt;
}

}  // namespace

Suspect suspect_at(const fs::path& file) {
  const std::string name = file.filename();
  const fs::path folder = file.parent_path();
  // Anyone may call a folder "crashes", but AFL's names are a fuzzer's word.
  if (!name.starts_with("id:") && !is_shelf(folder)) return {file};
  const Record record =
      record_in(folder).value_or(name.find(",sig:") != std::string::npos ? Record::kCrashed : Record::kNone);
  const bool swollen = record == Record::kHung && name.find("label:out-of-memory") != std::string::npos;
  return {file, swollen ? Record::kSwollen : record};
}

std::vector<Suspect> saved_findings(const fs::path& campaign) {
  std::vector<Suspect> suspects;
  if (std::error_code error; !fs::is_directory(campaign, error)) return suspects;
  for (const fs::path& folder : list_folder(campaign)) {
    if (record_in(folder).value_or(Record::kQueued) == Record::kQueued) continue;
    if (holds_campaign(folder)) continue;  // An instance with such a name.
    for (const fs::path& path : inputs_at(folder)) suspects.push_back(suspect_at(path));
  }
  // A seed is known to crash; a crash that was passed over has not been confirmed.
  for (const fs::path& path : inputs_at(campaign / kUnexaminedFolder)) {
    const bool seed = path.filename().native().starts_with("seed");
    suspects.push_back({path, seed ? Record::kCrashed : Record::kNone});
  }
  return suspects;
}

}  // namespace beagle
