#include "engine/bugs/checker.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "engine/execution/process/target_file.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using Role = CheckerOptions::Role;

bool exists(const Invocation& invocation) {
  std::error_code error;
  return fs::is_regular_file(invocation.program(), error);
}

/// Keeps the arguments and the folder, in which they may name files.
void replace_program(Invocation& invocation, const fs::path& program) {
  if (invocation.program() == program) return;
  std::vector<std::string> command = invocation.target.command;
  command.front() = program;
  std::error_code error;
  if (fs::is_regular_file(program, error)) replace_command(invocation.target, command);
  invocation.target.command = command;
  if (invocation.target.memory_limit && sanitizers_of(program).reserve_address_space())
    invocation.target.memory_limit.reset();
}

}  // namespace

Checker::Checker(CheckerOptions options, Successors& successors)
    : options_{std::move(options)}, successors_{successors}, laboratory_{options_.keep_going} {
  if (options_.role == Role::kDefault) return;
  if (usual().build.hash == 0) options_.usual.build = laboratory_.program(usual()).likeness();
  successors_.erase(usual().program());
}

Invocation Checker::adjusted(Invocation invocation) const {
  if (!invocation.known()) {
    const Invocation little = std::exchange(invocation, usual());
    invocation.build = little.build;
    invocation.detect_leaks |= little.detect_leaks;
  }
  options_.adjust(invocation);
  return invocation;
}

void Checker::succeed(const Invocation& earlier) {
  if (!earlier.known() || earlier.program() == usual().program()) return;
  const Likeness build = earlier.build.hash != 0 ? earlier.build : laboratory_.program(earlier).likeness();
  if (build.hash == 0 || laboratory_.program(usual()).unlike(build)) return;
  // A resume with more sanitizers is another way to test, and no fix.
  if (options_.role == Role::kFuzzed && build.sanitizers != usual().build.sanitizers) return;
  for (auto& [program, successor] : successors_) {
    if (successor == earlier.program()) successor = usual().program();
  }
  successors_[earlier.program()] = usual().program();
}

Invocation Checker::heir_of(Invocation own) {
  if (options_.role == Role::kReplacement) {
    if (!successors_.contains(own.program())) succeed(own);
    replace_program(own, usual().program());
    return own;
  }
  if (const auto next = successors_.find(own.program()); next != successors_.end())
    replace_program(own, next->second);
  return own;
}

std::vector<Invocation> Checker::candidates(const Invocation& own, const Invocation& heir) const {
  std::vector<Invocation> all{heir};
  // Another build may show the fault of one that is missing, though it cannot clear the input.
  if (!exists(heir) && exists(usual())) replace_program(all.emplace_back(heir), usual().program());
  if (options_.role == Role::kReplacement) {
    // A bug may need its own arguments, so those that the user gave come besides them.
    Invocation given = adjusted(usual());
    given.detect_leaks |= own.detect_leaks;
    const auto arguments = [](const Invocation& each) { return std::span{each.target.command}.subspan(1); };
    if (!std::ranges::equal(arguments(given), arguments(heir))) {
      all.insert(all.begin(), std::move(given));
    } else if (std::error_code error; heir.directory.empty() || !fs::is_directory(heir.directory, error) ||
                                      heir.directory == given.directory) {
      all.front().target.command.front() = given.target.command.front();
      all.front().directory = given.directory;
    }
  }
  if (options_.sanitised_program) {
    Invocation sanitised = all.front();
    sanitised.target.emulated = false;
    replace_program(sanitised, *options_.sanitised_program);
    all.insert(all.begin(), std::move(sanitised));
  }
  return all;
}

std::string Checker::doubt(const Invocation& own, const Invocation& heir) {
  const std::string name = quote(heir.target.command.front());
  if (options_.role == Role::kFuzzed && heir.program() == usual().program() &&
      laboratory_.program(heir).likeness().hash != usual().build.hash) {
    return name +
           " was replaced while the campaign ran. Run afl-triage on the folder, or resume, to check "
           "with the new build.";
  }
  // Of another fuzzer's build there is no record, but it may still be there.
  const bool recorded = own.build.hash != 0 || !own.build.traits.empty() || own.program() == heir.program();
  const Likeness build = recorded ? own.build : laboratory_.program(own).likeness();
  if (options_.sanitised_program) {
    Invocation sanitised = heir;
    sanitised.target.command.front() = *options_.sanitised_program;
    if (!laboratory_.program(sanitised).unlike(build)) return {};
  }
  const std::optional<std::string> difference = laboratory_.program(heir).unlike(build);
  return difference ? name + " " + *difference + ". Build " + quote(own.target.command.front()) +
                          " as it was built then, and run afl-triage again."
                    : "";
}

/// A variable of ours may be what a rebuilt program needs to start, or what hides its fault. So an input runs
/// both with ours, and with only those on record. Leaves in `invocation` the ones that gave the result.
Examination Checker::examine(Invocation& invocation, ByteView input, std::chrono::milliseconds limit) {
  const std::optional<Variables> recorded = invocation.inherited;
  Variables mixed = ours_;
  if (recorded == ours_) return laboratory_.examine(invocation, input, limit);
  if (recorded) mixed.insert(mixed.end(), recorded->begin(), recorded->end());
  // A bug's own are all that it needs, and a campaign's record is only a guess at them.
  const bool exact = recorded && recorded->empty();
  invocation.inherited = exact ? recorded : mixed;
  Examination first = laboratory_.examine(invocation, input, limit);
  // A fault before the input is read may be only the want of a variable.
  const auto telling = [](const Examination& seen) { return seen.fault && !seen.before_input; };
  if (telling(first) || !recorded) return first;
  invocation.inherited = exact ? mixed : recorded;
  Examination second = laboratory_.examine(invocation, input, limit);
  if (telling(second) || second.clean() || !first.not_checked.empty()) return second;
  invocation.inherited = exact ? recorded : mixed;
  return first;
}

Check Checker::check(const Invocation& unadjusted, ByteView input, std::chrono::milliseconds limit,
                     std::uint32_t tries, const std::function<bool(const Fault&)>& wanted) {
  const Invocation own = adjusted(unadjusted);
  const Invocation heir = heir_of(own);
  const std::vector<Invocation> all = candidates(own, heir);
  const std::string reason = doubt(own, heir);
  Check result;
  while (result.tries < tries && result.not_checked.empty() && keep_going()) {
    ++result.tries;
    for (Invocation invocation : all) {
      Examination seen = examine(invocation, input, limit);
      if (result.not_checked.empty()) result.not_checked = seen.not_checked;
      if (!seen.fault) continue;
      invocation.build = laboratory_.program(invocation).likeness();
      const bool found = !wanted || wanted(*seen.fault);
      if (found || !result.sighting) result.sighting = {std::move(*seen.fault), std::move(invocation)};
      if (found) return {.sighting = std::move(result.sighting), .tries = result.tries};
    }
    if (!reason.empty() && exists(heir)) result.not_checked = reason;
    // Each further try would take the whole limit.
    if (result.sighting && result.sighting->fault.kind == kHang) break;
  }
  return result;
}

bool Checker::rebuilt(const Invocation& own, fs::file_time_type time) {
  const Invocation heir = heir_of(adjusted(own));
  if (own.build.hash != 0) return laboratory_.program(heir).likeness().hash != own.build.hash;
  std::error_code error;
  return fs::last_write_time(heir.program(), error) > time;
}

}  // namespace beagle
