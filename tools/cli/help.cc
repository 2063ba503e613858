#include "tools/cli/help.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "base/version.h"
#include "tools/cli/layout.h"

namespace beagle {
namespace {

struct Entry {
  std::string usage;
  std::string help;
};

struct Section {
  std::string title;
  std::vector<Entry> entries{};
};

std::vector<Section> sections_of(const CommandTable& table) {
  std::vector<Section> sections;
  for (const OptionGroup& group : table.groups) {
    sections.push_back({std::string{group.title}});
    for (const Option& option : group.options) {
      if (!option.hidden) sections.back().entries.push_back({usage_of(option), option.help});
    }
  }
  sections.push_back({"Information", {{"-h, --help", "this text"}, {"--version", "the version"}}});
  sections.push_back({"Environment"});
  for (const Option& variable : table.variables) {
    const std::string usage =
        std::string{variable.name}.append("=").append(variable.value.empty() ? "1" : variable.value);
    if (!variable.hidden) sections.back().entries.push_back({usage, variable.help});
  }
  std::erase_if(sections, [](const Section& section) { return section.entries.empty(); });
  return sections;
}

constexpr std::size_t kHelpWidth = 80;
constexpr std::size_t kHelpColumn = 28;

std::string help_entry(const std::string& usage, const std::string& help) {
  std::string entry;
  std::string left = "  " + usage;
  if (left.size() + 2 > kHelpColumn) entry += std::exchange(left, "") + "\n";
  std::istringstream paragraphs{help};
  for (std::string paragraph; std::getline(paragraphs, paragraph);) {
    const std::size_t hanging = paragraph.starts_with("- ") ? 2 : 0;
    std::size_t column = kHelpColumn;
    for (const std::string& line : wrap(paragraph, kHelpWidth - kHelpColumn - hanging)) {
      entry += pad_right(std::exchange(left, ""), std::exchange(column, kHelpColumn + hanging)) + line + "\n";
    }
  }
  return entry;
}

/// One or more lines in which nothing is a request or an escape to roff.
std::string roff(std::string_view text) {
  std::string lines = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\':
        lines += "\\e";
        break;
      case '-':
        lines += "\\-";
        break;
      case '\'':
        lines += "\\(aq";
        break;
      case '\n':
        lines += "\n.br\n\\&";
        break;
      default:
        lines += c;
    }
  }
  return lines + "\n";
}

/// The values that an option's help lists, each on a line of the form "- name: ...".
std::vector<std::string> listed_values(const Option& option) {
  std::vector<std::string> values;
  std::istringstream lines{option.help};
  for (std::string line; std::getline(lines, line);) {
    const std::string name = line.starts_with("- ") ? line.substr(2, line.find(": ") - 2) : "";
    const bool is_pattern =
        std::any_of(name.begin(), name.end(), [](char c) { return c >= 'A' && c <= 'Z'; });
    if (!name.empty() && !is_pattern) values.push_back(name);
  }
  return values;
}

}  // namespace

std::string help_text(const CommandTable& table) {
  std::string text = "Usage: " + std::string{table.name} + " " + std::string{table.synopsis} + "\n\n";
  for (const std::string& line : wrap(table.summary, kHelpWidth)) text += line + "\n";
  for (const Section& section : sections_of(table)) {
    text += "\n" + section.title + ":\n";
    for (const Entry& entry : section.entries) text += help_entry(entry.usage, entry.help);
  }
  return text + "\nExample:\n  " + std::string{table.example} + "\n";
}

std::string man_page(const CommandTable& table) {
  const std::string name{table.name};
  const std::string purpose{table.summary.substr(0, table.summary.find(". "))};
  std::string page = ".TH " + name + " 1 \"\" \"Beagle " + std::string{kVersion} + "\"\n.nh\n.ad l\n";
  page += ".SH NAME\n" + roff(name + " - " + purpose);
  page += ".SH SYNOPSIS\n" + roff(name + " " + std::string{table.synopsis});
  page += ".SH DESCRIPTION\n" + roff(table.summary) + ".SH OPTIONS\n";
  for (const Section& section : sections_of(table)) {
    page += ".SS " + section.title + "\n";
    for (const Entry& entry : section.entries) page += ".TP\n.B " + roff(entry.usage) + roff(entry.help);
  }
  return page + ".SH EXAMPLE\n" + roff(table.example);
}

std::string bash_completion(const CommandTable& table) {
  std::vector<std::string_view> names{"--help", "--version"};
  std::string cases;
  for (const OptionGroup& group : table.groups) {
    for (const Option& option : group.options) {
      if (option.hidden) continue;
      names.push_back(option.name);
      const std::vector<std::string> values = listed_values(option);
      if (!values.empty())
        cases += "    " + std::string{option.name} + ") words='" + join(values, " ") + "' ;;\n";
    }
  }
  const std::string name{table.name};
  const std::string tool = name.substr(name.find('-') + 1);
  // With no words, "-o default" completes file names. The Debian package adds the second name.
  return "_beagle_" + tool + "() {\n  local words=\n  [[ $2 == -* ]] && words='" + join(names, " ") +
         "'\n  case $3 in\n" + cases + "  esac\n" +
         "  [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]] && words=\n" +
         "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n" +
         "complete -o default -F _beagle_" + tool + " " + name + " beagle-" + tool + "\n";
}

}  // namespace beagle
