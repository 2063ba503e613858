#include <algorithm>

#include "base/text.h"
#include "schedulers/plugin/plugin.h"

namespace beagle {
namespace {

class MutationPlugin final : public MutationScheduler {
 public:
  explicit MutationPlugin(const std::filesystem::path& path) : plugin_{path, "mutation"} {}

  [[nodiscard]] std::string name() const override { return plugin_.name(); }

  void init(std::span<const std::string_view> operators, OperatorSet usable, Rng& rng) override {
    const std::vector<std::string> names{operators.begin(), operators.end()};
    std::vector<const char*> pointers(names.size());
    std::ranges::transform(names, pointers.begin(), [](const std::string& name) { return name.c_str(); });
    operator_count_ = names.size();
    set_usable(usable);
    plugin_.adopt(init_(plugin_.host(rng), pointers.data(), static_cast<std::uint32_t>(pointers.size())));
  }

  void set_usable(OperatorSet usable) override { usable_ = usable & first_operators(operator_count_); }

  Ticket select(std::span<OperatorId> stack, Rng& rng) override {
    plugin_.host(rng);
    const Ticket ticket =
        select_(plugin_.state(), usable_, stack.data(), static_cast<std::uint32_t>(stack.size()));
    for (const OperatorId id : stack) {
      if (id >= operator_count_ || !contains(usable_, id)) throw bad_choice(id);
      recent_uses_[id] += 1;
    }
    if (++selections_ % kHalfLife == 0) {
      for (double& uses : recent_uses_) uses /= 2;
    }
    return ticket;
  }

  void report(const MutationReport& result, Rng& rng) override {
    const BeagleMutationReport report{.ticket = result.ticket,
                                      .depth = static_cast<std::uint32_t>(result.stack.size()),
                                      .stack = result.stack.data(),
                                      .applied = result.applied,
                                      .find = result.find,
                                      .new_edge = result.new_edge,
                                      .unique_crash = result.unique_crash};
    plugin_.host(rng);
    report_(plugin_.state(), &report);
  }

  /// A plug-in need not know its chances, so these are its recent choices.
  [[nodiscard]] std::vector<double> distribution() const override {
    const Distribution recent{recent_uses_, usable_};
    return {recent.chances().begin(), recent.chances().begin() + operator_count_};
  }

  void save(StateWriter& out) const override { plugin_.save(out); }
  void load(StateReader& in) override { plugin_.load(in.get_list<std::uint8_t>()); }

 private:
  /// In inputs.
  static constexpr std::uint64_t kHalfLife = 4096;

  [[nodiscard]] UserError bad_choice(unsigned id) const {
    return plugin_.misbehaved(
        "select",
        id >= operator_count_
            ? format("chose operator %u, which is out of the range 0 to %zu", id, operator_count_ - 1)
            : format("chose operator %u, which is not usable now", id),
        "Fill the whole stack with operators whose bit is set in 'usable'.");
  }

  Plugin plugin_;
  decltype(beagle_mutation_init)* init_ = plugin_.required<decltype(beagle_mutation_init)>("init");
  decltype(beagle_mutation_select)* select_ = plugin_.required<decltype(beagle_mutation_select)>("select");
  decltype(beagle_mutation_report)* report_ = plugin_.required<decltype(beagle_mutation_report)>("report");
  std::size_t operator_count_ = 0;
  OperatorSet usable_ = 1;
  Weights recent_uses_{};
  std::uint64_t selections_ = 0;
};

}  // namespace

std::unique_ptr<MutationScheduler> load_mutation_plugin(const std::filesystem::path& path) {
  return std::make_unique<MutationPlugin>(path);
}

}  // namespace beagle
