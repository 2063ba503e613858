#include "engine/parallel/worker_process.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <utility>

#include "base/close_between.h"
#include "base/scratch_folder.h"
#include "base/text.h"
#include "engine/parallel/team_folders.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

CampaignResult fuzz(const JobOptions& options, WorkerReporter& reporter) {
  if (options.core && !Core{*options.core, {}}.bind())
    reporter.warning(format("Cannot bind to core %zu; going on unbound.", *options.core));
  CampaignOptions campaign = options.campaign;
  // The file keeps its name, since the target may go by the extension.
  std::optional<ScratchFolder> private_folder;
  if (std::optional<fs::path>& file = campaign.target.input_file;
      file && !has_fixed_input_file(campaign.target))
    file = private_folder.emplace(fs::absolute(*file).parent_path()).path() / file->filename();
  Schedulers schedulers = make_schedulers(options.schedulers);
  return run_campaign(campaign, schedulers, reporter, reporter);
}

/// Never returns, so nothing of the parent's is destroyed here.
[[noreturn]] void be_worker(const JobOptions& options, int socket, pid_t parent) {
  // A gentler end would leave the folders locked for a while, and a campaign loses nothing to a kill.
  if (::prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || ::getppid() != parent) ::_exit(1);
  close_between(STDERR_FILENO + 1, socket - 1);
  close_between(socket + 1, INT32_MAX);
  WorkerReporter reporter{socket};
  try {
    reporter.finished(fuzz(options, reporter));
  } catch (...) {
    reporter.failed(diagnose_current_exception());
  }
  std::fflush(nullptr);  // What a plug-in has printed.
  ::_exit(0);
}

UniqueFd start(const JobOptions& options, pid_t& id) {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "connect to a worker");
  UniqueFd ours{ends[0]};
  const UniqueFd theirs{ends[1]};
  const pid_t parent = ::getpid();
  id = check(::fork(), "start a worker");
  if (id != 0) return ours;
  try {
    be_worker(options, theirs.get(), parent);
  } catch (...) {
    ::_exit(1);
  }
}

}  // namespace

WorkerProcess::WorkerProcess(const JobOptions& options) : link_{start(options, id_)} {}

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
