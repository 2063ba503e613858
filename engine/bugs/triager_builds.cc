// The triager's work with checking builds: explaining crashes, and looking for leaks.

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "engine/bugs/consequences.h"
#include "engine/bugs/triager.h"
#include "engine/storage/file_names.h"

namespace beagle {

void Triager::builds_changed(const CheckingBuilds& builds) {
  checker_.laboratory().builds().set(usual().program(), builds);
  retry_postponed();
  if (builds.with({Sanitizer::kAddress}) == nullptr || std::exchange(has_explainer_, true)) return;
  for (const Bug& bug : list_.bugs) {
    if (!bug.gone && bug.fault.effect <= Effect::kNull && bug.invocation.known() &&
        bug.invocation.through.empty())
      to_explain_.push_back(bug.id);
  }
}

void Triager::explain(const std::string& id) {
  const std::optional<std::size_t> place = index_.find(id);
  if (!place) return;
  const Bug effect = list_.bugs[*place];
  std::vector<Sighting> causes = checker_.causes({effect.fault, effect.invocation}, effect.input);
  if (!checker_.keep_going() || causes.empty() || !is_caught(causes.front().fault)) return;
  const std::size_t cause = note(std::move(causes.front()), effect.input, "");
  // Users may have filed an earlier start's id.
  if (cause == *place || *place < first_new_) return;
  Bug& heir = list_.bugs[cause];
  heir.found_in.insert(effect.found_in.begin(), effect.found_in.end());
  checker_.notice("Bug " + id + " is an effect of bug " + heir.id + ", and is no longer listed.");
  remove(*place);
}

void Triager::remove(std::size_t place) {
  std::error_code ignored;  // A folder that stays comes back as a bug.
  std::filesystem::remove_all(list_.folder_of(list_.bugs[place]), ignored);
  list_.bugs.erase(list_.bugs.begin() + static_cast<std::ptrdiff_t>(place));
  index_ = {};
  for (std::size_t each = 0; each < list_.bugs.size(); ++each) index_.add(list_.bugs[each], each);
  // The other lists of places hold only earlier bugs.
  for (const std::size_t each : std::exchange(to_refine_, {})) {
    if (each != place) to_refine_.insert(each > place ? each - 1 : each);
  }
  save();
}

bool Triager::leaks_go_to_checking_build() {
  const bool by_itself = list_.usual.detect_leaks &&
                         checker_.laboratory().program(usual()).likeness().sanitizers.can_detect_leaks();
  return !by_itself && usual().checking.wanted().has(Sanitizer::kLeak);
}

bool Triager::can_check_leaks() {
  return leaks_go_to_checking_build() && checker_.checked_by(Sanitizer::kLeak, usual()).has_value();
}

void Triager::check_leaks(const Suspect& entry) {
  const std::string name = list_.name_of(entry.path);
  Bytes input;
  Check check;
  try {
    input = read_input(entry.path);
    Invocation own = checker_.adjusted(usual());
    own.through = {Sanitizer::kLeak};
    own = checker_.checked_by(Sanitizer::kLeak, own).value_or(own);
    check = checker_.check(own, input, own.hang_limit * kCrashPatience, 1);
  } catch (const UserError& error) {
    check.not_checked = one_line(error.diagnosis());
  }
  if (!checker_.keep_going()) return;
  if (!check.sighting && !check.not_checked.empty()) {
    if (usual().checking.named.has(Sanitizer::kLeak)) note_not_checked(name, check.not_checked);
    return;
  }
  ++list_.leak_checks;
  harmless_ += !check.sighting;

  std::vector<LeakLedger::Leak> leaks;
  for (Sighting& cause :
       check.sighting ? checker_.causes(std::move(*check.sighting), input) : std::vector<Sighting>{}) {
    const Sanitizer reporter = reporter_of(cause.fault).value_or(Sanitizer::kAddress);
    if (cause.fault.kind == kLeak) {
      leaks.push_back({std::move(cause), input, name});
    } else if (cause.fault.recovered && usual().checking.wanted().has(reporter) &&
               !index_.find(list_.bugs, cause.fault)) {
      // Only a process of its own shows a fault that comes before main().
      if (!cause.invocation.through.empty()) cause.invocation.through = {reporter};
      if (checker_.laboratory().resolved(cause.invocation)) note(std::move(cause), input, name);
    }
  }
  const std::optional<ParsedName> parsed = parse_name(entry.path.filename().native());
  const auto is_listed = [this](const Fault& fault) { return index_.find(list_.bugs, fault).has_value(); };
  if (auto leak = leaks_.sort(std::move(leaks), parsed && !parsed->seed.empty(), is_listed))
    note(std::move(leak->sighting), std::move(leak->input), leak->name);
  describe_habit();
}

void Triager::describe_habit() {
  const std::optional<Fault>& habit = leaks_.habit();
  const std::optional<std::size_t> place = habit ? index_.find(list_.bugs, *habit) : std::nullopt;
  if (!place || list_.bugs[*place].also_at == leaks_.also_at()) return;
  list_.bugs[*place].also_at = leaks_.also_at();
  list_.save_report(list_.bugs[*place]);
}

void Triager::settle_leaks() {
  for (LeakLedger::Leak& leak : leaks_.release())
    note(std::move(leak.sighting), std::move(leak.input), leak.name);
  describe_habit();
}

}  // namespace beagle
