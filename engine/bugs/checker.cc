#include "engine/bugs/checker.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "engine/bugs/consequences.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using Role = CheckerOptions::Role;

bool exists(const Invocation& invocation) {
  std::error_code error;
  return fs::is_regular_file(invocation.program(), error);
}

}  // namespace

Checker::Checker(CheckerOptions options, Successors& successors)
    : options_{std::move(options)}, successors_{successors}, laboratory_{options_.keep_going} {
  if (options_.workshop && usual().known()) {
    laboratory_.builds().make_with(
        {*options_.workshop, usual().program(), options_.notice, options_.keep_going});
  }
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
    given.through = own.through;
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
    sanitised.through = {};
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
      const bool found = !wanted || seen.prefer(wanted);
      if (seen.fault && (found || !result.sighting))
        result.sighting = {std::move(*seen.fault), std::move(invocation), std::move(seen.more)};
      if (found) return {.sighting = std::move(result.sighting), .tries = result.tries};
    }
    if (!reason.empty() && exists(heir)) result.not_checked = reason;
    // Each further try would take the whole limit.
    if (result.sighting && result.sighting->fault.kind == kHang) break;
  }
  return result;
}

std::optional<Invocation> Checker::checked_by(Sanitizer sanitizer, Invocation own) {
  const CheckingOptions& checking = usual().checking;
  own.through = {sanitizer};
  own.detect_leaks = sanitizer == Sanitizer::kLeak;
  if (checking.wanted().has(sanitizer) && laboratory_.resolved(own)) return own;
  own.through = {};
  for (const std::string& program : checking.own_builds) {
    replace_program(own, program);
    own.build = laboratory_.program(own).likeness();
    if (own.build.sanitizers.cover({sanitizer})) return own;
  }
  return std::nullopt;
}

std::vector<Sighting> Checker::causes(Sighting seen, ByteView input) {
  const Invocation& own = seen.invocation;
  std::vector<Fault> faults = std::move(seen.more);
  faults.insert(faults.begin(), std::move(seen.fault));
  std::vector<Sighting> all;
  // The program itself survives this input, so a crash after a bad access is down to the other layout.
  if (!own.through.empty() && std::ranges::any_of(faults, is_caught))
    std::erase_if(faults, [](const Fault& fault) { return is_bad_access(fault) && !is_caught(fault); });

  const bool had_its_say = own.build.sanitizers.has(Sanitizer::kAddress) ||
                           (!own.through.empty() && !own.through.has(Sanitizer::kMemory));
  const bool quick = !was_stopped(faults.front()) && faults.front().kind != kStackOverflow;
  if (const std::optional<Invocation> other =
          !had_its_say && quick ? checked_by(Sanitizer::kAddress, own) : std::nullopt) {
    Examination second = laboratory_.examine(*other, input, other->hang_limit * kCrashPatience);
    if (second.fault) second.more.insert(second.more.begin(), std::move(*second.fault));
    std::erase_if(faults, [&](const Fault& fault) { return is_explained(fault, second.more); });
    // Any other that ended the run is the same crash again.
    for (Fault& fault : second.more) {
      if (fault.recovered || is_caught(fault)) all.push_back({std::move(fault), *other});
    }
    std::stable_partition(all.begin(), all.end(), [](const Sighting& each) { return is_caught(each.fault); });
  }
  for (auto fault = faults.rbegin(); fault != faults.rend(); ++fault)
    all.insert(all.begin(), {std::move(*fault), own});
  return all;
}

std::string Checker::blind_spot(const Invocation& own, const fs::path& file) {
  if (own.through.empty() || !file.has_filename()) return {};
  const Invocation heir = heir_of(adjusted(own));
  const CheckingBuild* const build = laboratory_.builds().of(heir).with(heir.through);
  if (build == nullptr || build->notes.find(printable(file.filename().native())) == std::string::npos)
    return {};
  return "Its file is not in the checking build. " + build->notes +
         " Build the program again, and run afl-triage.";
}

std::string Checker::doubt_behind_options(const Invocation& own, ByteView test) {
  if (head_of(test).empty()) return {};
  Invocation heir = heir_of(adjusted(own));
  const Examination seen = examine(heir, test, heir.hang_limit);
  return seen.before_input ? examine(heir, input_of(test), heir.hang_limit).not_checked : seen.not_checked;
}

bool Checker::rebuilt(const Invocation& own, fs::file_time_type time) {
  const Invocation heir = heir_of(adjusted(own));
  if (own.build.hash != 0) return laboratory_.program(heir).likeness().hash != own.build.hash;
  std::error_code error;
  return fs::last_write_time(heir.program(), error) > time;
}

}  // namespace beagle
