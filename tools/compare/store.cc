#include "tools/compare/store.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cinttypes>
#include <cstdlib>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/state.h"
#include "base/text.h"
#include "tools/cli/inputs.h"
#include "tools/cli/layout.h"

namespace beagle::compare {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFormat = "beagle trial 2";

/// FNV-1a over the files' contents.
std::string digest_of(const std::vector<fs::path>& files) {
  std::uint64_t hash = kFnvStart;
  for (const fs::path& file : files) hash = fnv1a(read_file(file), hash);
  return format("digest %016" PRIx64, hash);
}

/// The file that exec would run, if there is one.
std::vector<fs::path> program_file(const std::string& name) {
  const std::optional<fs::path> path = find_program(name);
  return path ? std::vector{*path} : std::vector<fs::path>{};
}

UniqueFd lock_folder(const fs::path& folder) {
  const fs::path marker = folder / ".afl-compare";
  fs::create_directories(folder);
  if (!fs::exists(marker) && !fs::is_empty(folder)) {
    throw UserError{{.problem = quote(folder.string()) + " is not empty, and holds no comparison.",
                     .cause = "Trials and reports could overwrite what is there.",
                     .remedy = "Give -o a new folder."}};
  }
  UniqueFd lock = open_file(marker, O_RDWR | O_CREAT);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw system_failure("lock " + quote(folder.string()));
  throw UserError{{.problem = quote(folder.string()) + " is in use.",
                   .cause = "Another afl-compare is running trials in it.",
                   .remedy = "Wait for that one or stop it, or give -o another folder."}};
}

void write_result(StateWriter& out, const TrialResult& result) {
  out.put(result.seconds);
  out.put(result.cpu_seconds);
  out.put(result.runs);
  out.put_flag(result.ended_early);
  out.put(result.corpus);
  out.put(result.crashes);
  out.put(result.unrepeated_crashes);
  out.put<std::uint64_t>(result.coverage.size());
  for (const CoverageStep& step : result.coverage) {
    out.put(step.moment.seconds);
    out.put(step.moment.runs);
    out.put(step.edges);
  }
  out.put<std::uint64_t>(result.bugs.size());
  for (const Sighting& sighting : result.bugs) {
    out.put(sighting.bug.signal);
    out.put_text(sighting.bug.headline);
    out.put_text(sighting.bug.signature);
    out.put(sighting.moment.seconds);
    out.put(sighting.moment.runs);
    out.put_text(sighting.input);
  }
}

TrialResult read_result(StateReader& in) {
  TrialResult result;
  in.get(result.seconds);
  in.get(result.cpu_seconds);
  in.get(result.runs);
  result.ended_early = in.get_flag();
  in.get(result.corpus);
  in.get(result.crashes);
  in.get(result.unrepeated_crashes);
  for (auto steps = in.get<std::uint64_t>(); steps > 0; --steps) {
    result.coverage.push_back({{in.get<double>(), in.get<double>()}, in.get<std::uint32_t>()});
  }
  for (auto bugs = in.get<std::uint64_t>(); bugs > 0; --bugs) {
    result.bugs.push_back({{in.get<std::uint8_t>(), in.get_text(), in.get_text()},
                           {in.get<double>(), in.get<double>()},
                           in.get_text()});
  }
  StateReader::require(in.at_end() && result.seconds > 0);
  return result;
}

}  // namespace

ResultStore::ResultStore(const Plan& plan, Access access)
    : plan_{plan},
      shared_conditions_{
          {"budget", std::to_string(plan.budget.amount) + " " + std::string{plan.budget.unit_name()}},
          {"first random seed", std::to_string(plan.first_seed)},
          {"set of seeds", digest_of(input_files(plan.seeds))},
          {"target command", (!plan.target.emulated         ? ""
                              : plan.target.cover_libraries ? "AFL_INST_LIBS=1 -Q "
                                                            : "-Q ") +
                                 shell_line(plan.target.command)},
          {"build of the target", digest_of(program_file(plan.target.command.front()))},
          {"replay timeout", std::to_string(plan.replay_timeout.count()) + " ms"},
          {"replay memory limit", std::to_string(plan.target.memory_limit.value_or(0) >> 20) + " MB"},
      },
      lock_{access == Access::kWholeFolder ? lock_folder(plan.output) : UniqueFd{}} {}

std::vector<ResultStore::Condition> ResultStore::conditions_of(TrialId trial) const {
  std::vector<Condition> conditions = shared_conditions_;
  conditions.push_back({"definition", definition_of(plan_.configurations[trial.configuration])});
  return conditions;
}

void ResultStore::save(TrialId trial, const TrialResult& result) const {
  StateWriter out;
  out.put_text(kFormat);
  for (const Condition& condition : conditions_of(trial)) out.put_text(condition.value);
  write_result(out, result);
  write_file_atomically(plan_.folder_of(trial) / "result", out.bytes(), Durability::kSynced);
}

std::optional<TrialResult> ResultStore::load(TrialId trial) const {
  const fs::path file = plan_.folder_of(trial) / "result";
  if (!fs::exists(file)) return std::nullopt;
  const Bytes bytes = read_file(file);
  const std::vector<Condition> conditions = conditions_of(trial);
  std::vector<std::string> saved(conditions.size());
  TrialResult result;
  try {
    StateReader in{bytes};
    StateReader::require(in.get_text() == kFormat);
    for (std::string& value : saved) value = in.get_text();
    result = read_result(in);
  } catch (const UserError&) {
    throw UserError{{.problem = "Cannot read the result in " + quote(file.string()) + ".",
                     .cause = "It is damaged, or a later version of Beagle wrote it.",
                     .remedy = "Delete it to run that trial again."}};
  }
  for (std::size_t i = 0; i < saved.size(); ++i) {
    if (saved[i] == conditions[i].value) continue;
    throw UserError{{
        .problem =
            "Earlier trials of " + quote(plan_.name_of(trial)) + " had another " + conditions[i].what + ".",
        .cause = "It was " + quote(saved[i]) + ", and now it is " + quote(conditions[i].value) + ".",
        .remedy = "Change it back, give -o a new folder, or delete " +
                  quote(plan_.folder_of(trial).parent_path().string()) + " to run them again.",
    }};
  }
  return result;
}

}  // namespace beagle::compare
