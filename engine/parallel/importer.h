#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "engine/findings/assessor.h"
#include "engine/parallel/sources.h"

namespace beagle {

/// Runs other fuzzers' inputs in batches, keeps those that are new here, and decides which of the work that
/// an entry needs only once falls to this instance.
class Importer {
 public:
  Importer(Evaluator& evaluator, Assessor& assessor, Corpus& corpus, const SyncOptions& options,
           const Sources& sources);

  /// Takes stock of the entries that were loaded, once the sources are known.
  void begin();
  /// Imports up to one batch from a source that is ready().
  void import_from(Source& source);
  /// Shortens the entries that their finders have trimmed. Not during a visit, which refers to their bytes.
  void adopt_trimmed();

 private:
  /// False if these bytes have been run before.
  bool note_contents(ByteView bytes);
  void divide_work(Entry& entry);

  Evaluator& evaluator_;
  Assessor& assessor_;
  Corpus& corpus_;
  const SyncOptions& options_;
  const Sources& sources_;
  Batch batch_;
  Bytes bytes_;
  /// Of each input in the batch.
  std::vector<Origin> origins_;
  std::vector<Gain> gains_;
  std::unordered_set<std::size_t> contents_;
  /// By the source's label and its own id.
  std::map<std::pair<std::string, std::uint32_t>, SeedId> imported_;
  std::map<SeedId, Bytes> trimmed_;
};

}  // namespace beagle
