#include "engine/checking/build_maker.h"

#include <sstream>
#include <utility>

#include "base/cores.h"
#include "base/files.h"
#include "base/text.h"
#include "base/wire/checking.h"
#include "engine/execution/process/target_file.h"

namespace beagle {
namespace {

std::vector<std::string> making_command(const std::filesystem::path& program, const CheckingOptions& options,
                                        const Workshop& workshop) {
  std::vector<std::string> list = options.named.names();
  if (options.automatic) list.emplace_back("auto");
  return {executable_directory() / "afl-cc",
          wire::kCheckingBuildsOption,
          std::filesystem::absolute(program),
          "--sanitizers=" + join(list, ","),
          "--into=" + std::filesystem::absolute(workshop.folder).native(),
          "--jobs=" + std::to_string(workshop.jobs),
          "--progress"};
}

}  // namespace

BuildMaker::BuildMaker(const std::filesystem::path& program, const CheckingOptions& options,
                       const Workshop& workshop, Notice notice)
    : program_{program},
      notice_{std::move(notice)},
      compiler_{making_command(program, options, workshop), our_variables()} {
  // If this is refused, the compilers share the campaign's core.
  if (!workshop.cores.empty()) static_cast<void>(confine(compiler_.id(), workshop.cores));
}

bool BuildMaker::listen(std::chrono::milliseconds patience) {
  if (!builds_.pending) return false;
  const std::size_t before = builds_.ready.size();
  while (const std::optional<std::string> line = compiler_.read_line(std::exchange(patience, {})))
    hear(*line);
  builds_.pending = !compiler_.ended();
  if (!builds_.pending && (!has_answered_ || !name_.empty())) {
    give_up(name_.empty() ? wire::kAllBuilds : name_,
            "afl-cc is missing or ended early. Run 'afl-cc --checking-builds " +
                printable(shell_word(program_.native())) + "' to see why.");
  }
  return !builds_.pending || builds_.ready.size() > before;
}

void BuildMaker::hear(const std::string& line) {
  std::istringstream words{line};
  std::string event, name, rest;
  words >> event >> name >> std::ws;
  if (event == wire::kBuildingEvent) {
    words >> done_ >> total_;
    if (std::exchange(name_, name) == name) return;
    started_ = Clock::now();
    return notice_("Making the " + name + " checking build.");
  }
  std::getline(words, rest);
  if (event == wire::kNoteEvent) {
    notes_ += (notes_.empty() ? "" : " ") + rest;
    if (said_.insert(rest).second) notice_("Checking builds: " + rest);
    return;
  }
  if (event == wire::kOffEvent) {
    give_up(name, rest);
  } else if (const std::optional<Sanitizers> sanitizers = Sanitizers::parse(name); sanitizers) {
    builds_.ready.push_back({*sanitizers, rest, notes_});
  }
  has_answered_ = true;
  name_ = notes_ = "";
}

void BuildMaker::give_up(const std::string& name, const std::string& reason) {
  const std::optional<Sanitizers> lost = Sanitizers::parse(name);
  if (lost && sanitizers_of(program_).cover(*lost)) return;
  builds_.obstacles += (builds_.obstacles.empty() ? "" : " ") + reason;
  notice_((lost ? "No " + name + " checking build: " : "No checking builds: ") + reason);
}

std::string BuildMaker::progress() const {
  if (!builds_.pending) return {};
  return name_.empty() ? "starting" : format("%s, %zu of %zu", name_.c_str(), done_, total_);
}

BuildMaker::Clock::duration BuildMaker::time_left() const {
  // The first steps say little, since the largest units go first.
  constexpr std::size_t kTelling = 4;
  if (name_.empty() || done_ < kTelling || done_ > total_) return {};
  return (Clock::now() - started_) / static_cast<long>(done_) * static_cast<long>(total_ - done_);
}

}  // namespace beagle
