#include "engine/findings/timeout_queue.h"

#include <algorithm>

#include "engine/storage/test_files.h"

namespace beagle {

namespace fs = std::filesystem;

void TimeoutQueue::resume() {
  for (const fs::path& path : folder_.list(Shelf::kTimeouts)) {
    const std::optional<ParsedName> name = parse_name(path.filename().native());
    if (!name) continue;
    next_id_ = std::max(next_id_, name->id + 1);
    waiting_.push_back({path, {.parent = name->parent.value_or(0)}});
  }
  urgent_ = waiting_.size();
}

void TimeoutQueue::push(ByteView bytes, const Origin& origin, std::uint64_t run, bool urgent) {
  fs::path path = folder_.save(Shelf::kTimeouts, id_field(next_id_++) + "," + origin_fields(origin), bytes);
  const auto place = urgent ? waiting_.begin() + static_cast<std::ptrdiff_t>(urgent_++) : waiting_.end();
  waiting_.insert(place, {std::move(path), origin, run});
}

void TimeoutQueue::pop() {
  std::error_code ignored;  // What stays is only run once more.
  remove_test(waiting_.front().path);
  waiting_.pop_front();
  if (urgent_ > 0) --urgent_;
  if (waiting_.empty()) fs::remove(folder_.path(Shelf::kTimeouts), ignored);
}

}  // namespace beagle
