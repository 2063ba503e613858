#pragma once

#include <sys/types.h>

#include <optional>

#include "base/cores.h"
#include "engine/job.h"
#include "engine/parallel/worker_link.h"

namespace beagle {

/// A child process that runs one campaign. It cannot outlive this object or its parent, even a killed one.
class WorkerProcess {
 public:
  /// Binds it to options.core, if there is one.
  explicit WorkerProcess(const JobOptions& options);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  [[nodiscard]] WorkerLink& link() { return link_; }
  void signal(int number) const;
  /// Once its link has closed. Gives the signal that ended it, or 0.
  int reap();

 private:
  pid_t id_ = 0;
  WorkerLink link_;
};

}  // namespace beagle
