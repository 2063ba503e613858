#include "engine/bugs/known_builds.h"

#include <cinttypes>

#include "base/hash.h"
#include "base/text.h"
#include "engine/checking/build_maker.h"

namespace beagle {
namespace {

/// With those that the campaign had in the same build, so that its build serves again.
Sanitizers to_make_for(const Invocation& invocation) {
  constexpr Sanitizers kTogether{Sanitizer::kAddress, Sanitizer::kUndefined, Sanitizer::kLeak};
  Sanitizers list = invocation.through;
  for (const Sanitizer each : kAllSanitizers) {
    if (kTogether.cover(invocation.through) && kTogether.has(each) && invocation.checking.wanted().has(each))
      list.add(each);
  }
  return list;
}

}  // namespace

const CheckingBuilds& KnownBuilds::of(const Invocation& invocation) {
  const std::filesystem::path program = invocation.program();
  Known& known = programs_[program];
  if (!means_ || known.builds.with(invocation.through) != nullptr ||
      known.asked_for.cover(invocation.through))
    return known.builds;
  Workshop workshop = means_->workshop;
  if (program != means_->program) workshop.folder /= format("%016" PRIx64, fnv1a(as_bytes(program.native())));
  const CheckingOptions options{.named = to_make_for(invocation)};
  known.asked_for.add(options.named);
  BuildMaker maker{program, options, workshop, means_->notice};
  while (maker.builds().pending && means_->keep_going()) maker.listen(std::chrono::milliseconds{100});
  std::ranges::copy(maker.builds().ready, std::back_inserter(known.builds.ready));
  known.builds.obstacles = maker.builds().obstacles;
  return known.builds;
}

}  // namespace beagle
