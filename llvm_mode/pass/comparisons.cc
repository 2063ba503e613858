#include "llvm_mode/pass/comparisons.h"

#include <llvm/Support/xxhash.h>

#include <cstring>

#include "llvm_mode/pass/twin.h"

namespace beagle::pass {
namespace {

using llvm::Value;

wire::ComparisonSite integer_site(const Value& left, unsigned traits) {
  wire::ComparisonSite site{};
  site.traits = static_cast<std::uint8_t>(wire::kComparesIntegers | traits);
  site.width = static_cast<std::uint8_t>(llvm::PowerOf2Ceil(left.getType()->getIntegerBitWidth()) / 8);
  return site;
}

}  // namespace

ComparisonLogger::ComparisonLogger(llvm::Module& module)
    : module_{module},
      flag_{common_storage(module, llvm::Type::getInt8Ty(module.getContext()), 1, "__beagle_logging")},
      builder_{module.getContext()} {}

ComparisonLogger::Plan ComparisonLogger::plan(llvm::Function& function) {
  std::vector<Site> sites = find_comparisons(function);
  // A lone test costs no more where it stands than at the entry, if it runs at most once.
  const bool lone = sites.size() == 1 && sites.front().instruction->getParent()->isEntryBlock();
  if (sites.empty() || lone || !can_have_twin(function)) return {&function, nullptr, std::move(sites)};
  llvm::Function& twin = make_twin(function);
  return {&function, &twin, find_comparisons(twin)};
}

void ComparisonLogger::carry_out(const Plan& plan) {
  next_site_ = static_cast<std::uint32_t>(
      llvm::xxHash64(module_.getSourceFileName() + ' ' + plan.function->getName().str()));
  for (const Site& site : plan.sites) {
    builder_.SetInsertPoint(plan.twin != nullptr ? site.instruction
                                                 : branch_on_flag(*site.instruction, flag_));
    std::visit(
        [this](const auto& operands) {
          tokens_.add(operands);
          log(operands);
        },
        site.operands);
  }
  if (plan.twin != nullptr) divert_to_twin(*plan.function, *plan.twin, flag_);
}

void ComparisonLogger::log(const IntegerComparison& comparison) {
  const unsigned traits = (llvm::isa<llvm::Constant>(comparison.right) ? wire::kRightIsConstant : 0U) |
                          (comparison.ordered ? wire::kComparesOrder : 0U);
  call("__beagle_log_integers", integer_site(*comparison.left, traits),
       {widened(comparison.left), widened(comparison.right)});
}

void ComparisonLogger::log(llvm::SwitchInst* choice) {
  std::vector<std::uint64_t> values;
  for (const auto& each : choice->cases()) values.push_back(each.getCaseValue()->getZExtValue());
  llvm::Constant* contents = llvm::ConstantDataArray::get(module_.getContext(), values);
  // AddressSanitizer gives no red zones to globals with this prefix.
  auto* table =
      new llvm::GlobalVariable{module_,  contents->getType(),        true, llvm::GlobalValue::PrivateLinkage,
                               contents, "__sancov_gen_beagle_cases"};
  call("__beagle_log_switch", integer_site(*choice->getCondition(), wire::kRightIsConstant),
       {widened(choice->getCondition()), builder_.CreatePointerCast(table, pointer_to(builder_.getInt64Ty())),
        builder_.getInt64(values.size())});
}

void ComparisonLogger::log(ByteComparison comparison) {
  auto& [left, right] = comparison;
  if (constant_bytes(left)) std::swap(left, right);
  wire::ComparisonSite site{};
  if (constant_bytes(right)) site.traits = wire::kRightIsConstant;
  site.left_form = left.form;
  site.right_form = right.form;
  llvm::Type* address = pointer_to(builder_.getInt8Ty());
  call("__beagle_log_bytes", site,
       {builder_.CreatePointerCast(left.address, address), widened(left.offset),
        widened(left.limit, UINT64_MAX), builder_.CreatePointerCast(right.address, address),
        widened(right.limit, UINT64_MAX)});
}

void ComparisonLogger::call(llvm::StringRef name, wire::ComparisonSite site, std::vector<Value*> arguments) {
  site.id = next_site_++;
  std::uint64_t packed = 0;
  std::memcpy(&packed, &site, sizeof packed);
  arguments.insert(arguments.begin(), builder_.getInt64(packed));
  builder_.CreateCall(runtime_function(module_, name, arguments), arguments)->setDoesNotThrow();
}

Value* ComparisonLogger::widened(Value* integer, std::uint64_t if_null) {
  return integer != nullptr ? builder_.CreateZExtOrTrunc(integer, builder_.getInt64Ty())
                            : builder_.getInt64(if_null);
}

}  // namespace beagle::pass
