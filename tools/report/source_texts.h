#pragma once

#include "tools/report/report.h"

namespace beagle {

/// The text of the source files, and the links to its lines.
class SourceTexts {
 public:
  explicit SourceTexts(const CampaignReport& report);

  /// Without the folder that all files share.
  [[nodiscard]] std::string name(const std::string& path) const;
  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  /// Null if it is not on the page.
  [[nodiscard]] const std::string* line_text(const std::string& path, std::uint32_t line) const;

  // These give markup.
  [[nodiscard]] std::string link(const std::string& path, std::uint32_t line, const std::string& text) const;
  [[nodiscard]] std::string listing(const std::string& path, const SourceCoverage::File& file) const;

 private:
  struct Text {
    std::size_t number;
    std::vector<std::string> lines{};
  };

  void load(const std::string& path);

  std::map<std::string, Text> files_;
  std::filesystem::path root_;
  /// In bytes of text for all files together. A larger page would be slow to open.
  std::size_t room_ = 12U << 20;
};

}  // namespace beagle
