#include "engine/storage/archive.h"

#include <cinttypes>

#include "base/text.h"
#include "engine/storage/file_names.h"

namespace beagle {

Archive::Archive(OutputFolder& folder, const Statistics& statistics, const CampaignClock& clock)
    : folder_{folder},
      statistics_{statistics},
      clock_{clock},
      log_{folder.root() / "finds.csv", "time_ms,runs,folder,id,stage,length,mutations,edges\n"} {}

std::filesystem::path Archive::add(const Item& item) {
  std::filesystem::path path =
      folder_.save(item.shelf, id_field(item.id) + "," + item.fields, item.bytes, item.confirmed_path);
  const std::int64_t time = item.run == 0 ? 0 : clock_.run_time().count();
  log_.append(format("%" PRId64 ",%" PRIu64 ",%s,%u,%s,%zu,%" PRIu64 ",%u\n", time, item.run,
                     std::string{name_of(item.shelf)}.c_str(), item.id, std::string{item.stage}.c_str(),
                     item.bytes.size(), statistics_.mutations, statistics_.edges_found));
  return path;
}

}  // namespace beagle
