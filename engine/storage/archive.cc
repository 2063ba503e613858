#include "engine/storage/archive.h"

#include <cinttypes>

#include "base/text.h"
#include "engine/execution/heads.h"
#include "engine/storage/file_names.h"

namespace beagle {

Archive::Archive(OutputFolder& folder, std::function<Status()> status, bool stores_queue)
    : folder_{folder},
      status_{std::move(status)},
      stores_queue_{stores_queue},
      log_{folder.root() / "finds.csv", "time_ms,runs,folder,id,stage,length,mutations,edges\n"} {}

std::filesystem::path Archive::add(const Item& item) {
  const std::string name = id_field(item.id) + "," + item.fields;
  if (item.shelf == Shelf::kQueue && !stores_queue_) return name;
  std::filesystem::path path = folder_.save(item.shelf, name, item.bytes, item.confirmed_path);
  const Status now = status_();
  const std::int64_t time = item.run == 0 ? 0 : now.run_time.count();
  log_.append(format("%" PRId64 ",%" PRIu64 ",%s,%u,%s,%zu,%" PRIu64 ",%u\n", time, item.run,
                     std::string{name_of(item.shelf)}.c_str(), item.id, std::string{item.operation}.c_str(),
                     input_of(item.bytes).size(), now.mutations, now.edges_found));
  return path;
}

}  // namespace beagle
