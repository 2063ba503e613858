#include "engine/parallel/worker_link.h"

#include <sys/socket.h>

#include <array>
#include <type_traits>

#include "base/signals.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::size_t kMostCrashPaths = 4096;

enum class Message : std::uint8_t {
  kNotice,
  kWarning,
  kCrashingSeed,
  kLoading,
  kProgress,
  kFinding,
  kPassedOver,
  kBuilds,
  kFinished,
  kFailed,
};

/// Both ends are the same program, so plain values travel as they lie in memory.
template <typename T>
void put(StateWriter& out, const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    out.put_text(value);
  } else {
    static_assert(std::is_trivially_copyable_v<T>);
    out.put_text({reinterpret_cast<const char*>(&value), sizeof value});
  }
}

template <typename T>
T get(StateReader& in) {
  std::string text = in.get_text();
  if constexpr (std::is_same_v<T, std::string>) {
    return text;
  } else {
    T value{};
    StateReader::require(text.size() == sizeof value);
    std::memcpy(&value, text.data(), sizeof value);
    return value;
  }
}

StateWriter message(Message kind, const auto&... fields) {
  StateWriter out;
  put(out, kind);
  (put(out, fields), ...);
  return out;
}

StateWriter with_status(StateWriter out, const Status& status) {
  const auto put_all = [&](const auto&... fields) { (put(out, fields), ...); };
  for_each_field([&](auto member, auto...) { put_all(status.*member); });
  put_all(status.yields.size());
  for (const Yield& yield : status.yields) put_all(yield.name, yield.runs);
  for (const OperatorUse& use : status.operators) put_all(use.name, use.uses, use.finds, use.recent_share);
  return out;
}

Status get_status(StateReader& in) {
  const auto get_all = [&]<typename... T>(T&... fields) { ((fields = get<T>(in)), ...); };
  Status status;
  for_each_field([&](auto member, auto...) { get_all(status.*member); });
  status.yields.resize(get<std::size_t>(in));
  for (Yield& yield : status.yields) get_all(yield.name, yield.runs);
  while (!in.at_end()) {
    OperatorUse& use = status.operators.emplace_back();
    get_all(use.name, use.uses, use.finds, use.recent_share);
  }
  return status;
}

}  // namespace

void WorkerReporter::send(const StateWriter& message) const {
  StateWriter frame;
  frame.put_list(message.bytes());
  for (ByteView rest = frame.bytes(); !rest.empty();) {
    const ssize_t sent =
        retry_on_signal([&] { return ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL); });
    if (sent < 0) return;  // The parent is gone, and takes this process with it.
    rest = rest.subspan(static_cast<std::size_t>(sent));
  }
}

void WorkerReporter::notice(const std::string& text) { send(message(Message::kNotice, text)); }

void WorkerReporter::warning(const std::string& text) { send(message(Message::kWarning, text)); }

void WorkerReporter::seed_crashed(const fs::path& path, ByteView bytes) {
  send(message(Message::kCrashingSeed, path.native(), std::string{as_text(bytes)}));
}

void WorkerReporter::loading(std::size_t done, std::size_t total) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_loading_ && done < total) return;
  next_loading_ = now + 100ms;
  send(message(Message::kLoading, done, total));
}

void WorkerReporter::progress(const Status& status) {
  send(with_status(message(Message::kProgress), status));
}

void WorkerReporter::finding(FindingKind kind, const fs::path& path) {
  send(message(Message::kFinding, kind, path.native()));
}

void WorkerReporter::crash_passed_over(ByteView input, const RunResult& crash) {
  if (crash_paths_.size() == kMostCrashPaths) crash_paths_.clear();
  if (!crash_paths_.insert(std::uint64_t{crash.path_hash} << 8 | crash.signal).second) return;
  StateWriter out = message(Message::kPassedOver, std::string{as_text(input)}, crash.signal);
  out.put_list(std::vector(crash.trace.begin(), crash.trace.end()));
  send(out);
}

void WorkerReporter::builds_changed(const CheckingBuilds& builds) {
  StateWriter out = message(Message::kBuilds, builds.pending, builds.obstacles);
  for (const CheckingBuild& build : builds.ready) {
    put(out, build.sanitizers);
    put(out, build.path.native());
    put(out, build.notes);
  }
  send(out);
}

bool WorkerReporter::stop_requested() { return beagle::stop_requested(); }

bool WorkerReporter::take_skip_request() { return take_skip_signal(); }

void WorkerReporter::finished(const CampaignResult& result) {
  send(with_status(message(Message::kFinished, result.reason), result.status));
}

void WorkerReporter::failed(const Diagnosis& diagnosis) {
  send(message(Message::kFailed, diagnosis.problem, diagnosis.cause, diagnosis.remedy));
}

bool WorkerLink::receive(WorkerListener& listener) {
  std::array<std::uint8_t, 1U << 16> piece;
  const ssize_t count = retry_on_signal([&] { return ::read(socket_.get(), piece.data(), piece.size()); });
  if (count <= 0) return false;
  received_.insert(received_.end(), piece.begin(), piece.begin() + count);

  ByteView rest = received_;
  constexpr std::size_t kHead = sizeof(std::uint64_t);
  while (rest.size() >= kHead) {
    const auto size = StateReader{rest}.get<std::uint64_t>();
    if (rest.size() - kHead < size) break;
    StateReader in{rest.subspan(kHead, size)};
    dispatch(in, listener);
    rest = rest.subspan(kHead + size);
  }
  received_.erase(received_.begin(), received_.end() - std::ssize(rest));
  return true;
}

void WorkerLink::dispatch(StateReader& in, WorkerListener& listener) {
  switch (get<Message>(in)) {
    case Message::kNotice:
      return listener.notice(in.get_text());
    case Message::kWarning:
      return listener.warning(in.get_text());
    case Message::kCrashingSeed: {
      const fs::path path = in.get_text();
      return listener.seed_crashed(path, as_bytes(in.get_text()));
    }
    case Message::kLoading:
      news_.loaded = get<std::size_t>(in);
      news_.to_load = get<std::size_t>(in);
      return;
    case Message::kFinding: {
      const auto kind = get<FindingKind>(in);
      const fs::path path = in.get_text();
      listener.finding(kind, path);
      return listener.finding_saved(path);
    }
    case Message::kPassedOver: {
      const std::string input = in.get_text();
      const auto signal = get<std::uint8_t>(in);
      const std::vector<Hit> trace = in.get_list<Hit>();
      return listener.crash_passed_over(as_bytes(input),
                                        {.outcome = Outcome::kCrash, .signal = signal, .trace = trace});
    }
    case Message::kBuilds: {
      CheckingBuilds builds{.pending = get<bool>(in), .obstacles = in.get_text()};
      while (!in.at_end()) builds.ready.push_back({get<Sanitizers>(in), in.get_text(), in.get_text()});
      return listener.builds_changed(builds);
    }
    case Message::kFinished:
      news_.stop_reason = get<StopReason>(in);
      [[fallthrough]];
    case Message::kProgress:
      news_.status = get_status(in);
      return;
    case Message::kFailed:
      news_.failure = Diagnosis{in.get_text(), in.get_text(), in.get_text()};
      return;
  }
}

}  // namespace beagle
