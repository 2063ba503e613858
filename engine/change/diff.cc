#include "engine/change/diff.h"

#include <algorithm>
#include <cstdio>
#include <iostream>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/text_file.h"

namespace beagle {
namespace {

constexpr std::size_t kLargestDiff = 64U << 20;

/// What follows "+++ ". Git writes unusual names as C strings, and diff(1) adds a tab and a date.
std::string file_named(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  if (!text.starts_with('"')) return std::string{text.substr(0, text.find('\t'))};
  std::string name;
  for (std::size_t at = 1; at < text.size() && text[at] != '"'; ++at) {
    const bool escaped = text[at] == '\\' && at + 1 < text.size();
    at += escaped ? 1 : 0;
    if (escaped && text[at] >= '0' && text[at] <= '3' && at + 2 < text.size()) {
      name += static_cast<char>((text[at] & 7) << 6 | (text[at + 1] & 7) << 3 | (text[at + 2] & 7));
      at += 2;
    } else {
      name += escaped && text[at] == 't' ? '\t' : text[at];
    }
  }
  return name;
}

/// Follows one hunk, by the counts in its heading, since its own lines may look like headings.
class Hunk {
 public:
  /// Gives false if `heading` is none.
  bool begin(const std::string& heading) {
    const auto range_after = [&](const char* sign, std::uint32_t& left) {
      const std::size_t at = heading.find(sign);
      char* end = nullptr;
      if (at == std::string::npos) return false;
      line_ = static_cast<std::uint32_t>(std::strtoul(&heading[at + 2], &end, 10));
      left = *end == ',' ? static_cast<std::uint32_t>(std::strtoul(end + 1, nullptr, 10)) : 1;
      return end != &heading[at + 2];
    };
    if (!range_after(" -", old_left_) || !range_after(" +", new_left_)) return false;
    if (new_left_ == 0) ++line_;  // An empty range is named by the line before it.
    return true;
  }

  [[nodiscard]] bool is_open() const { return old_left_ > 0 || new_left_ > 0; }

  /// Gives false if the line does not belong. Editors strip the blank that starts an empty line of context.
  bool take(char mark, std::set<std::uint32_t>& changed) {
    if (mark == '\\') return true;
    if ((mark != ' ' && mark != '+' && mark != '-') || (mark != '+' && old_left_ == 0) ||
        (mark != '-' && new_left_ == 0))
      return false;
    old_left_ -= mark != '+' ? 1 : 0;
    new_left_ -= mark != '-' ? 1 : 0;
    if ((mark == ' ' && removed_) || (mark == '-' && !is_open())) changed.insert({line_ - 1, line_});
    if (mark == '+') changed.insert(line_);
    changed.erase(0);
    removed_ = mark == '-' && is_open();
    line_ += mark != '-' ? 1 : 0;
    return true;
  }

 private:
  std::uint32_t line_ = 0, old_left_ = 0, new_left_ = 0;
  bool removed_ = false;
};

/// Whether `other` is another file of this tree. A copy of `here` is not, nor is a file of another checkout.
bool is_namesake(const std::filesystem::path& here, const std::string& other) {
  std::error_code error;
  return other.starts_with((std::filesystem::current_path(error) / "").native()) &&
         std::filesystem::is_regular_file(here, error) && std::filesystem::is_regular_file(other, error) &&
         read_file(here) != read_file(other);
}

/// Those of `sources`, which are by their last names, that a diff may mean by `name`.
std::vector<std::string> sources_meant(const std::filesystem::path& name,
                                       const std::multimap<std::string, std::string>& sources) {
  std::vector<std::string> found;
  // As patch -p0 and -p1 would read it.
  for (const std::filesystem::path& tail : {name, name.lexically_relative(*name.begin())}) {
    const std::string here = std::filesystem::absolute(tail).lexically_normal();
    for (auto [each, end] = sources.equal_range(name.filename()); each != end; ++each) {
      if (each->second == here) return {here};
      if (("/" + each->second).ends_with("/" + tail.native()) && !is_namesake(here, each->second))
        found.push_back(each->second);
    }
    if (!found.empty()) break;
  }
  return found;
}

}  // namespace

ChangedLines parse_diff(ByteView text, const std::string& name) {
  const auto refusal = [&](const std::string& cause) {
    return UserError{{.problem = "Cannot read " + quote(name) + " as a unified diff.",
                      .cause = cause,
                      .remedy = "Make it with 'git diff --no-color BASE' or 'diff -ru OLD NEW'."}};
  };
  ChangedLines diff;
  std::set<std::uint32_t>* file = nullptr;
  Hunk hunk;
  bool has_text = false, has_heading = false;
  std::size_t number = 0;
  // Its counts are of line feeds.
  for (const std::string& line : text_lines(text, std::ranges::count(text, '\n') > 0)) {
    ++number;
    has_text |= line.find_first_not_of(" \t") != std::string::npos;
    has_heading |= line.starts_with("diff --git ");
    if (file != nullptr && hunk.is_open()) {
      if (!hunk.take(line.empty() ? ' ' : line.front(), *file))
        throw refusal(format("Line %zu does not fit the counts of its hunk.", number));
    } else if (line.starts_with("+++ ")) {
      file = &diff[std::filesystem::path{file_named(std::string_view{line}.substr(4))}.lexically_normal()];
    } else if (line.starts_with("@@") && (file == nullptr || !line.starts_with("@@ ") || !hunk.begin(line))) {
      throw refusal(format("Line %zu is no hunk of one file against one earlier version.", number));
    }
  }
  // Empty lines at the end may have been stripped too, but no more than the usual context.
  for (int blank = 0; blank < 3 && file != nullptr && hunk.is_open();) blank += hunk.take(' ', *file) ? 1 : 3;
  if (hunk.is_open()) throw refusal("It ends in the middle of a hunk.");
  if (has_text && !has_heading && diff.empty()) throw refusal("No line starts with '+++ '.");
  std::erase_if(diff, [](const auto& each) {
    return each.first.empty() || each.first == "/dev/null" || each.second.empty();
  });
  return diff;
}

ChangedLines read_diff(const std::string& name) {
  if (name != "-") return parse_diff(read_small_file(name, kLargestDiff), name);
  std::string text;
  for (char letter = 0; text.size() <= kLargestDiff && std::cin.get(letter);) text += letter;
  if (text.size() > kLargestDiff)
    throw UserError{{"The diff is over 64 MiB.", "", "Leave out the files that are no sources."}};
  return parse_diff(as_bytes(text), name);
}

ChangedLines in_program(const ChangedLines& diff, const SourceMap& map, std::vector<std::string>* strangers) {
  std::set<std::string> paths;
  for (const SourceMap::Scope& scope : map.scopes) {
    if (scope.line != 0) paths.insert(scope.file);
  }
  std::multimap<std::string, std::string> sources;
  for (const std::string& path : paths) sources.emplace(std::filesystem::path{path}.filename(), path);
  ChangedLines own;
  for (const auto& [name, lines] : diff) {
    const std::vector<std::string> meant = sources_meant(name, sources);
    for (const std::string& path : meant) own[path].insert(lines.begin(), lines.end());
    if (meant.empty() && strangers != nullptr)
      strangers->push_back(name.substr(name.starts_with("b/") ? 2 : 0));
  }
  return own;
}

}  // namespace beagle
