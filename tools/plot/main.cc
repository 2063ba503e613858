#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "engine/bugs/suspects.h"
#include "tools/cli/command.h"
#include "tools/page/html.h"
#include "tools/plot/plots.h"
#include "tools/plot/whole_history.h"
#include "tools/triage/gate.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

int plot_command(std::span<const std::string> arguments) {
  const CommandTable table{
      .name = "afl-plot",
      .synopsis = "OUT [FOLDER]",
      .summary =
          "Draws a campaign's coverage, speed, finds and mutation operators over time, as one page: "
          "FOLDER/index.html, or by default OUT/plot/index.html. OUT may also be AFL's or AFL++'s.",
      .groups = {},
      .example = "afl-plot out plots",
  };
  const ParsedArguments parsed = parse_arguments(table, arguments);
  if (parsed.reply) {
    show(STDOUT_FILENO, *parsed.reply);
    return 0;
  }
  if (parsed.operands.empty() || parsed.operands.size() > 2) {
    throw UserError{{.problem = "afl-plot takes one or two folders.",
                     .cause = "The first is a campaign's, and the page goes into the second.",
                     .remedy = "For example: " + std::string{table.example}}};
  }
  const fs::path source = parsed.operands.front();
  std::vector<fs::path> campaigns = campaign_folders(source);
  if (campaigns.empty()) campaigns.push_back(source);
  std::vector<History> histories(campaigns.size());
  std::ranges::transform(campaigns, histories.begin(), History::read);
  std::string body;
  const auto add = [&](const std::string& title, const History& history) {
    if (const std::string plots = plots_html(history); !plots.empty())
      body += page::element("h2", title) + plots;
  };
  if (campaigns.size() > 1) add(format("All %zu instances", campaigns.size()), whole_history(histories));
  for (std::size_t i = 0; i < campaigns.size(); ++i) add(campaigns[i], histories[i]);
  if (body.empty()) {
    throw UserError{{.problem = "There is nothing to plot in " + quote(source.native()) + ".",
                     .cause = "It has no plot_data with a row in it.",
                     .remedy = "Name the folder that afl-fuzz had as -o."}};
  }
  const fs::path file =
      (parsed.operands.size() == 2 ? fs::path{parsed.operands.back()} : source / "plot") / "index.html";
  write_file_atomically(output_file({"FOLDER", file}),
                        as_bytes(page::begin("Fuzzing over time") + body + "</html>\n"));
  show(STDOUT_FILENO, "The plots are in " + printable(file.native()) + ".\n");
  return 0;
}

}  // namespace
}  // namespace beagle

int main(int argc, char** argv) { return beagle::run_command("afl-plot", argc, argv, beagle::plot_command); }
