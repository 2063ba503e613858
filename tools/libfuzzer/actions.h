#pragma once

#include <cstdint>

#include "tools/libfuzzer/request.h"

// What a harness can be asked to do. Each gives the exit status, or throws a UserError.
namespace beagle::libfuzzer {

/// What one process of -fork has done so far.
struct Tally {
  std::uint64_t runs, edges, features, entries, out_of_memory, timeouts, crashes;
};

/// In this process. With a `tally` it is one of -fork's, and heeds the -ignore flags.
int fuzz(const Request& request, Tally* tally = nullptr);
/// -fork, and -jobs.
int fuzz_in_processes(const Request& request);
int run_jobs(const Request& request);

int merge(const Request& request);
int minimise_crash(const Request& request);
int cleanse_crash(const Request& request);

}  // namespace beagle::libfuzzer
