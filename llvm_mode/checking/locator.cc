#include "llvm_mode/checking/locator.h"

#include <algorithm>

#include "base/mapped_file.h"
#include "base/text.h"
#include "llvm_mode/checking/flags.h"
#include "llvm_mode/checking/record_format.h"

namespace beagle::checking {
namespace {

namespace fs = std::filesystem;

/// Sources often lie beside the folder that they are built in.
constexpr int kLevelsWithNeighbours = 3;
constexpr std::size_t kMaxCandidates = 400;

std::string mark(std::size_t root) { return {kRootMark, static_cast<char>('A' + root)}; }

/// `path` as it is reached from anywhere.
std::string full_path(const Record& record, const std::string& path) {
  return path.starts_with('/') || path.starts_with(kRootMark) ? path : record.folder + '/' + path;
}

void fill_in(Record& record, const std::vector<std::string>& roots) {
  const auto fill = [&](std::string& text) {
    for (std::size_t root = 0; root < roots.size(); ++root) {
      for (std::size_t at = 0; (at = text.find(mark(root), at)) != std::string::npos;
           at += roots[root].size())
        text.replace(at, mark(root).size(), roots[root]);
    }
  };
  fill(record.folder);
  fill(record.source);
  for (std::string& argument : record.arguments) fill(argument);
  for (RecordedFile& file : record.files) fill(file.path);
}

}  // namespace

Locator::Locator(const fs::path& program) {
  std::error_code error;
  std::vector<fs::path> near;
  for (fs::path folder : {fs::weakly_canonical(program, error).parent_path(), fs::current_path(error)}) {
    for (int level = 0; folder.has_relative_path(); folder = folder.parent_path(), ++level) {
      candidates_.push_back(folder);
      if (level < kLevelsWithNeighbours) near.push_back(folder);
    }
  }
  for (const fs::path& folder : near) {
    for (fs::directory_iterator entry{folder, error}, end; entry != end; entry.increment(error)) {
      if (candidates_.size() < kMaxCandidates && entry->is_directory(error))
        candidates_.push_back(entry->path());
    }
  }
}

const std::string& Locator::hash_of(const std::string& path) {
  const auto [entry, is_new] = hashes_.try_emplace(path);
  if (is_new) {
    const MappedFile file{path};
    if (!file.is_missing()) entry->second = hash_contents(file.bytes());
  }
  return entry->second;
}

std::vector<std::string> Locator::find_roots(const Record& record,
                                             const std::vector<RecordedFile>& evidence) {
  std::vector<std::string> roots;
  for (std::size_t root = 0; root < record.roots.size(); ++root) {
    const auto score = [&](const std::string& folder) {
      int points = 0;
      for (const RecordedFile& file : evidence) {
        const std::string path = full_path(record, file.path);
        if (!path.starts_with(mark(root))) continue;
        const std::string& hash = hash_of(folder + path.substr(mark(root).size()));
        if (hash.empty() && points == 0 && !file.hash.empty()) break;
        points += hash.empty() ? 0 : hash == file.hash ? 2 : 1;
      }
      return points;
    };
    std::vector<std::string> folders = candidates_;
    if (record.roots[root].starts_with('/')) folders.push_back(record.roots[root]);
    roots.push_back(folders.empty() ? "/" : std::ranges::max(folders, {}, score));
  }
  return roots;
}

Record Locator::place_unit(Record unit) {
  const std::vector<std::string> roots = find_roots(unit, unit.files);
  fill_in(unit, roots);
  unit.arguments = compile_flags(unit.arguments);
  for (std::size_t root = 0; root < roots.size(); ++root)
    unit.arguments.push_back("-fdebug-prefix-map=" + roots[root] + '=' + unit.roots[root]);
  return unit;
}

Record Locator::place_link(Record link) {
  std::vector<RecordedFile> inputs;
  for (const LinkWord& word : link_words(link.arguments)) {
    if (word.kind == LinkWord::Kind::kInput) inputs.push_back({word.text, ""});
  }
  fill_in(link, find_roots(link, inputs));
  return link;
}

std::string Locator::change_in(const Record& unit) {
  if (unit.source == "-" || unit.files.empty()) return "a source came from standard input";
  for (const RecordedFile& file : unit.files) {
    const std::string path = full_path(unit, file.path);
    const std::string& hash = hash_of(path);
    if (hash != file.hash)
      return quote(fs::path{path}.lexically_normal().string()) + (hash.empty() ? " is gone" : " has changed");
  }
  return {};
}

}  // namespace beagle::checking
