// Replays a fixed corpus, to compare executors apart from what a campaign happens to find.

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "bench/replay/afl_server.h"
#include "engine/execution/executor.h"

namespace beagle::bench {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;
/// Inputs by file name.
using Corpus = std::map<std::string, Bytes>;

constexpr std::chrono::milliseconds kTimeout{1000};

constexpr const char* kUsage = R"(Usage: replay compare CORPUS -- TARGET...
       replay time auto|rewind|fork|spawn|afl++ SECONDS CORPUS -- TARGET...

compare  Runs each input by rewind and by fork, and names on stderr those whose outcome or trace differs.
         Prints the number of inputs, of those that differ, and of those on which two forks disagree too.
         Exits 2 if any differs.
time     Runs the whole corpus again and again for at least SECONDS. Prints the runs per second and the
         executor in use at the end. 'afl++' drives the fork server of a program that AFL++ built.
)";

Corpus read_corpus(const fs::path& folder) {
  Corpus corpus;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder}) {
    if (!entry.is_regular_file() || entry.file_size() > wire::kMaxInputSize) continue;
    corpus[entry.path().filename()] = read_file(entry.path());
  }
  if (!corpus.empty()) return corpus;
  throw UserError{{.problem = "There is nothing to replay in " + quote(folder.string()) + ".",
                   .cause = "It holds no file of a size that the fuzzer takes.",
                   .remedy = "Name a campaign's queue folder."}};
}

/// A target under one of Beagle's executors.
class Player {
 public:
  Player(const Words& command, std::optional<ExecMode> mode) {
    TargetOptions target;
    target.command = command;
    target.mode = mode;
    ExecutorHooks hooks;
    hooks.notice = [](const std::string& line) { std::fprintf(stderr, "%s\n", line.c_str()); };
    executor_ = make_executor(target, seen_, hooks);
  }

  /// Passes each input's result to `hear`, in order.
  template <typename Listener>
  void play(const Corpus& corpus, Detail detail, Listener hear) {
    for (auto next = corpus.begin(); next != corpus.end();) {
      for (batch_.clear(); next != corpus.end() && !batch_.full(); ++next) batch_.add(next->second);
      executor_->run(batch_, detail, kTimeout);
      for (const RunResult& result : batch_.results()) hear(result);
    }
  }

  SeenCoverage& seen() { return seen_; }
  [[nodiscard]] ExecMode mode() const { return executor_->mode(); }

 private:
  SeenCoverage seen_;
  Batch batch_;
  std::unique_ptr<Executor> executor_;
};

struct Observation {
  Outcome outcome;
  std::vector<Hit> trace;

  bool operator==(const Observation&) const = default;
};

std::vector<Observation> observe(const Corpus& corpus, const Words& command, ExecMode mode) {
  std::vector<Observation> observations;
  Player player{command, mode};
  player.play(corpus, Detail::kTrace, [&](const RunResult& result) {
    observations.push_back({result.outcome, {result.trace.begin(), result.trace.end()}});
  });
  if (player.mode() == mode) return observations;
  throw UserError{{.problem = "There is nothing to compare.",
                   .cause = "The target ran in " + quote(name_of(player.mode())) + " mode instead.",
                   .remedy = "Choose a program that can be rewound."}};
}

void describe_difference(const std::string& name, const char* what, const Observation& one,
                         const Observation& other) {
  std::vector<Hit> hits;
  std::set_symmetric_difference(one.trace.begin(), one.trace.end(), other.trace.begin(), other.trace.end(),
                                std::back_inserter(hits));
  const std::string where =
      hits.empty() ? "the outcome" : format("%zu hits, from edge %u", hits.size(), edge_of(hits[0]));
  std::fprintf(stderr, "%s: %s in %s\n", printable(name).c_str(), what, where.c_str());
}

int compare(const Corpus& corpus, const Words& command) {
  // A program that writes files finds those of the run before, so the first pass must follow one too.
  observe({*corpus.rbegin()}, command, ExecMode::kFork);
  const auto rewound = observe(corpus, command, ExecMode::kRewind);
  const auto forked = observe(corpus, command, ExecMode::kFork);
  // A second server has other addresses and a later clock, as the rewinding one had.
  const auto forked_again = observe(corpus, command, ExecMode::kFork);
  std::size_t different = 0;
  std::size_t unstable = 0;
  std::size_t index = 0;
  for (auto input = corpus.begin(); input != corpus.end(); ++input, ++index) {
    if (rewound.at(index) == forked.at(index)) continue;
    const bool varies = forked[index] != forked_again.at(index);
    ++different;
    unstable += varies ? 1 : 0;
    describe_difference(input->first, varies ? "differs, as do two forks," : "differs", rewound[index],
                        forked[index]);
  }
  std::printf("%zu %zu %zu\n", corpus.size(), different, unstable);
  return different == 0 ? 0 : 2;
}

/// Counts whole passes only, so that every executor is timed on the same mix of inputs.
template <typename Pass>
double runs_per_second(const Corpus& corpus, double seconds, Pass pass) {
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t runs = corpus.size();; runs += corpus.size()) {
    pass();
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    if (spent.count() >= seconds) return static_cast<double>(runs) / spent.count();
  }
}

void time_afl(const Corpus& corpus, const Words& command, double seconds) {
  AflServer server{command};
  const auto pass = [&] {
    for (const auto& [name, input] : corpus) server.run(input, kTimeout);
  };
  std::printf("%.0f afl++\n", runs_per_second(corpus, seconds, pass));
}

void time_beagle(const Corpus& corpus, const Words& command, double seconds, std::optional<ExecMode> mode) {
  Player player{command, mode};
  // In a campaign nearly every run shows nothing new.
  player.play(corpus, Detail::kTrace, [&](const RunResult& result) { player.seen().add(result.trace); });
  const auto pass = [&] { player.play(corpus, Detail::kNovelty, [](const RunResult&) {}); };
  const double speed = runs_per_second(corpus, seconds, pass);
  std::printf("%.0f %s\n", speed, std::string{name_of(player.mode())}.c_str());
}

int run(const Words& arguments) {
  const auto dashes = std::find(arguments.begin(), arguments.end(), "--");
  const Words own{arguments.begin(), dashes};
  const Words command{dashes == arguments.end() ? dashes : dashes + 1, arguments.end()};
  const std::map<std::string, std::optional<ExecMode>> modes{{"auto", std::nullopt},
                                                             {"rewind", ExecMode::kRewind},
                                                             {"fork", ExecMode::kFork},
                                                             {"spawn", ExecMode::kSpawn}};

  if (!command.empty() && own.size() == 2 && own[0] == "compare")
    return compare(read_corpus(own[1]), command);
  const double seconds = own.size() == 4 && own[0] == "time" ? std::strtod(own[2].c_str(), nullptr) : 0;
  if (command.empty() || !(seconds > 0) || (own[1] != "afl++" && !modes.contains(own[1]))) {
    std::fputs(kUsage, stderr);
    return 1;
  }
  if (own[1] == "afl++") {
    time_afl(read_corpus(own[3]), command, seconds);
  } else {
    time_beagle(read_corpus(own[3]), command, seconds, modes.at(own[1]));
  }
  return 0;
}

}  // namespace
}  // namespace beagle::bench

int main(int argc, char** argv) {
  try {
    return beagle::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
