#include "tools/fuzz/worker_process.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <utility>

#include "base/close_between.h"
#include "base/coprocess.h"
#include "base/scratch_folder.h"
#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/terminal.h"
#include "tools/fuzz/instance.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

CampaignResult fuzz(const FuzzOptions& options, CampaignObserver& observer) {
  if (options.core && !Core{*options.core, {}}.bind())
    observer.warning(format("Cannot bind to core %zu; going on unbound.", *options.core));
  CampaignOptions campaign = options.campaign;
  // The file keeps its name, since the target may go by the extension.
  std::optional<ScratchFolder> private_folder;
  if (std::optional<fs::path>& file = campaign.target.input_file;
      file && !has_fixed_input_file(campaign.target))
    file = private_folder.emplace(fs::absolute(*file).parent_path()).path() / file->filename();
  Schedulers schedulers = make_schedulers(options.schedulers);
  return run_campaign(campaign, schedulers, observer, make_executor);
}

/// Never returns, so nothing of the parent's is destroyed here.
[[noreturn]] void be_worker(const FuzzOptions& options, bool advises, int socket, pid_t parent) {
  // A gentler end would leave the folders locked for a while, and a campaign loses nothing to a kill.
  if (::prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || ::getppid() != parent) ::_exit(1);
  close_between(STDERR_FILENO + 1, socket - 1);
  close_between(socket + 1, INT32_MAX);
  FullScreen::disown();
  WorkerReporter reporter{socket,
                          advises ? find_program(options.campaign.target.command.front()) : std::nullopt};
  try {
    reporter.finished(fuzz(options, reporter));
  } catch (...) {
    reporter.failed(diagnose_current_exception());
  }
  std::fflush(nullptr);  // What a plug-in has printed.
  ::_exit(0);
}

UniqueFd start(const FuzzOptions& options, bool advises, pid_t& id) {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "connect to a worker");
  UniqueFd ours{ends[0]};
  const UniqueFd theirs{ends[1]};
  const pid_t parent = ::getpid();
  id = check(::fork(), "start a worker");
  if (id != 0) return ours;
  try {
    be_worker(options, advises, theirs.get(), parent);
  } catch (...) {
    ::_exit(1);
  }
}

}  // namespace

WorkerProcess::WorkerProcess(const FuzzOptions& options, bool advises)
    : link_{start(options, advises, id_)} {}

WorkerProcess::~WorkerProcess() {
  signal(SIGKILL);
  reap();
}

void WorkerProcess::signal(int number) const {
  if (id_ > 0) ::kill(id_, number);
}

int WorkerProcess::reap() {
  if (id_ <= 0) return 0;
  int status = 0;
  retry_on_signal([&] { return ::waitpid(id_, &status, 0); });
  id_ = 0;
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

}  // namespace beagle
