#include "tools/report/source_texts.h"

#include <unistd.h>

#include "base/text.h"
#include "base/text_file.h"
#include "tools/page/html.h"

namespace beagle {

namespace fs = std::filesystem;
using namespace page;

SourceTexts::SourceTexts(const CampaignReport& report) {
  if (!report.coverage) return;
  for (const auto& [path, file] : report.coverage->files) {
    const fs::path folder = fs::path{path}.parent_path();
    if (files_.empty()) root_ = folder;
    while (root_.has_relative_path() && !(folder / "").native().starts_with((root_ / "").native()))
      root_ = root_.parent_path();
    files_.emplace(path, Text{files_.size()});
  }
  for (const bool reached : {true, false}) {
    for (const auto& [path, file] : report.coverage->files) {
      if (!file.inputs_by_line.empty() && (file.line_tally().reached > 0) == reached) load(path);
    }
  }
}

std::string SourceTexts::name(const std::string& path) const {
  const fs::path relative = fs::path{path}.lexically_relative(root_);
  return relative.empty() || *relative.begin() == ".." ? path : relative.native();
}

std::string SourceTexts::link(const std::string& path, std::uint32_t line, const std::string& text) const {
  if (line_text(path, line) == nullptr) return escaped(text);
  return format(R"(<a href="#f%zu-%u">%s</a>)", files_.at(path).number, line, escaped(text).c_str());
}

const std::string* SourceTexts::line_text(const std::string& path, std::uint32_t line) const {
  const auto file = files_.find(path);
  return file == files_.end() || line == 0 || line > file->second.lines.size()
             ? nullptr
             : &file->second.lines[line - 1];
}

std::string SourceTexts::listing(const std::string& path, const SourceCoverage::File& file) const {
  const Text& text = files_.at(path);
  if (text.lines.empty())
    return element("p", "The text is missing, has no lines to mark, or did not fit the page.", "note");
  std::string html = R"(<pre class="source">)";
  for (std::uint32_t line = 1; line <= text.lines.size(); ++line) {
    const auto code = file.inputs_by_line.find(line);
    const bool marked = code != file.inputs_by_line.end();
    html +=
        format(R"(<span id="f%zu-%u"%s><i>%6u %7s  </i>%s</span>)", text.number, line,
               !marked            ? ""
               : code->second > 0 ? R"( class="hit")"
                                  : R"( class="miss")",
               line, marked ? with_commas(code->second).c_str() : "", escaped(text.lines[line - 1]).c_str());
  }
  return html + "</pre>\n";
}

void SourceTexts::load(const std::string& path) {
  std::error_code error;
  if (fs::file_size(path, error) > room_ || ::access(path.c_str(), R_OK) != 0) return;
  const Bytes contents = read_small_file(path, room_);
  room_ -= contents.size();
  std::vector<std::string>& lines = files_.at(path).lines = text_lines(contents);
  for (std::string& line : lines) {
    for (std::size_t tab = 0; (tab = line.find('\t', tab)) != std::string::npos;)
      line.replace(tab, 1, 4 - tab % 4, ' ');
  }
}

}  // namespace beagle
