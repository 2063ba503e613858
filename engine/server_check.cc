#include "engine/server_check.h"

#include <algorithm>

#include "base/elf_file.h"
#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "base/wire/network.h"
#include "engine/bugs/evidence.h"
#include "engine/bugs/replayer.h"

namespace beagle {

std::string find_socket_to_fuzz(const TargetOptions& target, CampaignObserver& observer) {
  const std::string name = quote(target.command.front());
  const auto refusal = [&](const std::string& cause, const std::string& remedy) {
    return UserError{{"Cannot fuzz " + name + " as a server.", cause, remedy}};
  };
  if (!reads_stdin(target) || target.emulated)
    throw refusal("Its input is messages, which a library inside it delivers.", "Leave out @@, -f and -Q.");
  if (!ElfFile{require_program(target.command.front())}.has_section(".interp"))
    throw refusal("It is a script or is linked statically, so its sockets cannot be emulated.",
                  "Name the program itself, and link it without -static.");

  const Replay replay =
      Replayer{target, false, [&] { return !observer.stop_requested(); }}.run({}, target.start_limit);
  std::vector<std::string> sockets;
  std::string chosen;
  for (const std::string& line : replay.conversation) {
    if (line.starts_with(wire::kTalksTo)) chosen = line.substr(std::size(wire::kTalksTo) - 1);
    if (!line.starts_with(wire::kListensOn)) continue;
    const std::string socket = printable(line.substr(std::size(wire::kListensOn) - 1));
    if (std::ranges::count(sockets, socket) == 0) sockets.push_back(socket);
  }
  if (chosen.empty() && !sockets.empty())
    throw refusal(
        "It listens on " + join(sockets, ", ") + ", and not on " + quote(target.network.value_or("")) + ".",
        "Give --port one of those.");
  if (chosen.empty()) {
    const std::string said = tail_of(replay.errors);
    const bool ended = replay.ending != Replay::Ending::kTimedOut && replay.conversation.empty();
    throw refusal(
        (ended ? "It ended before it waited on a socket." : "It never waited on a socket of its own.") +
            (said.empty() ? "" : " It said: " + quote(said.substr(said.rfind('\n') + 1))),
        "Check its arguments. It starts in an empty folder and may write nowhere else, so give its own files "
        "absolute paths, and its logs none.");
  }
  std::erase(sockets, printable(chosen));
  observer.notice(
      "Fuzzing " + printable(chosen) + ", which is emulated." +
      (sockets.empty() ? "" : " It also listens on " + join(sockets, ", ") + "; --port chooses."));
  // A path may hold the scratch folder's name or the process id.
  return target.network == wire::kFirstPort && chosen.starts_with("unix:") ? wire::kFirstPort : chosen;
}

}  // namespace beagle
