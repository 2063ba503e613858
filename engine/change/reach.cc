#include "engine/change/reach.h"

#include <algorithm>

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "engine/bugs/records.h"
#include "engine/source_coverage/edge_counts.h"
#include "engine/source_coverage/source_coverage.h"
#include "engine/storage/folder_reader.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReachFile = "changed_lines.json";

std::set<std::uint32_t> lines_in(const Json& json) {
  std::set<std::uint32_t> lines;
  for (const Json& line : json.items()) lines.insert(static_cast<std::uint32_t>(line.number()));
  return lines;
}

}  // namespace

std::string LineRange::text() const {
  return first == last ? std::to_string(first) : format("%u-%u", first, last);
}

std::vector<LineRange> ranges_of(const std::set<std::uint32_t>& lines) {
  std::vector<LineRange> ranges;
  for (const std::uint32_t line : lines) {
    if (ranges.empty() || ranges.back().last + 1 != line) ranges.push_back({line, line});
    ranges.back().last = line;
  }
  return ranges;
}

ChangeReach ChangeReach::measure(const ChangedLines& diff, const TargetOptions& target,
                                 const fs::path& folder) {
  std::vector<fs::path> inputs, hangs;
  for (const Shelf shelf : {Shelf::kQueue, Shelf::kCrashes, Shelf::kHangs}) {
    for (const fs::path& campaign : campaign_folders(folder))
      std::ranges::move(inputs_at(campaign / shelf),
                        std::back_inserter(shelf == Shelf::kHangs ? hangs : inputs));
  }
  EdgeCounts counts = EdgeCounts::of(target, inputs);
  counts.add_start_up(target, inputs);
  counts.add_hangs(target, hangs);
  const SourceMap map = SourceMap::read(require_program(target.command.front()), counts.layout);
  SourceCoverage coverage = SourceCoverage::of(map, counts.inputs_by_edge);
  ChangeReach reach;
  for (const auto& [path, lines] : in_program(diff, map, &reach.other_files)) {
    for (const auto& [line, hits] : coverage.files[path].inputs_by_line) {
      if (lines.contains(line))
        (hits > 0 ? reach.files[path].reached : reach.files[path].missed).insert(line);
    }
  }
  return reach;
}

std::optional<ChangeReach> ChangeReach::load(const fs::path& folder, std::span<const fs::path> instances) {
  Json json = json_in(folder / kReachFile);
  for (const fs::path& instance : instances) {
    if (json.null()) json = json_in(instance / kReachFile);
  }
  if (json.null()) return std::nullopt;
  ChangeReach reach{.files = {}, .other_files = json["other_files"].texts()};
  for (const Json& file : json["files"].items())
    reach.files[file["path"].text()] = {lines_in(file["reached"]), lines_in(file["never_reached"])};
  return reach;
}

void ChangeReach::forget(const fs::path& folder) {
  std::error_code absent;
  fs::remove(folder / kReachFile, absent);
}

void ChangeReach::save(const fs::path& folder) const {
  const auto number = [](std::uint32_t line) { return Json{line}; };
  const auto file = [&](const auto& each) {
    return Json::object({{"path", each.first},
                         {"reached", Json::array(each.second.reached, number)},
                         {"never_reached", Json::array(each.second.missed, number)}});
  };
  const Json json =
      Json::object({{"files", Json::array(files, file)}, {"other_files", Json::strings(other_files)}});
  write_file_atomically(folder / kReachFile, as_bytes(json.dump()));
}

std::string ChangeReach::headline() const {
  constexpr std::size_t kFilesNamed = 5;
  Tally lines;
  for (const auto& [path, file] : files)
    lines += {file.reached.size(), file.reached.size() + file.missed.size()};
  std::string text = lines.total == 0
                         ? "No changed line has code in the target."
                         : "Reached " + with_commas(lines.reached) + " of " +
                               count_of(lines.total, "changed line", "changed lines") + " with code.";
  if (other_files.empty()) return text;
  return text + " Not in the target: " +
         printable(join(std::span{other_files}.first(std::min(other_files.size(), kFilesNamed)), ", ")) +
         (other_files.size() > kFilesNamed
              ? " and " + with_commas(other_files.size() - kFilesNamed) + " more."
              : ".");
}

}  // namespace beagle
