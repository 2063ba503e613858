#include "llvm_mode/pass/comparisons.h"

#include <llvm/Support/xxhash.h>

#include <cstring>
#include <utility>

#include "llvm_mode/pass/twin.h"

namespace beagle::pass {
namespace {

using llvm::Value;

wire::ComparisonSite integer_site(const Value& left, unsigned traits) {
  wire::ComparisonSite site{};
  site.traits = static_cast<std::uint8_t>(wire::kComparesIntegers | traits);
  site.width = static_cast<std::uint8_t>(llvm::PowerOf2Ceil(left.getType()->getScalarSizeInBits()) / 8);
  return site;
}

/// It has the shape of the test of a checksum.
bool can_be_forced(const IntegerComparison& comparison) {
  const llvm::Type* type = comparison.left->getType();
  return !comparison.ordered && !llvm::isa<llvm::Constant>(comparison.right) && type->isIntegerTy() &&
         type->getIntegerBitWidth() >= 16 && type->getIntegerBitWidth() <= 64;
}

bool can_be_forced(const ByteComparison& comparison) {
  const auto is_computed = [&](const ByteOperand& side) {
    return side.form == wire::OperandForm::kMemory && side.limit == comparison.left.limit &&
           !constant_bytes(side);
  };
  return is_computed(comparison.left) && is_computed(comparison.right);
}

bool can_be_forced(const Site& site) {
  if (const auto* integers = std::get_if<IntegerComparison>(&site.operands)) return can_be_forced(*integers);
  const auto* bytes = std::get_if<ByteComparison>(&site.operands);
  // Nothing may follow an invoke in its block, or a call that has to be the last.
  const auto* call = llvm::dyn_cast<llvm::CallInst>(site.instruction);
  return bytes != nullptr && call != nullptr && !call->isMustTailCall() && call->getType()->isIntegerTy(32) &&
         can_be_forced(*bytes);
}

std::uint32_t id_of(const std::string& name) { return static_cast<std::uint32_t>(llvm::xxHash64(name)); }

}  // namespace

ComparisonLogger::ComparisonLogger(llvm::Module& module, SourceMap& sources)
    : module_{module},
      sources_{sources},
      flag_{common_storage(module, llvm::Type::getInt8Ty(module.getContext()), 1, "__beagle_logging")},
      builder_{module.getContext()} {}

void ComparisonLogger::add_to(llvm::Function& function, llvm::function_ref<Value*(Builder&)> load_forced) {
  const std::uint32_t first_id = id_of(module_.getSourceFileName() + ' ' + function.getName().str());
  std::vector<Site> sites = find_comparisons(function);
  for (std::uint32_t index = 0; index < sites.size(); ++index) {
    if (!std::holds_alternative<Cell>(sites[index].operands))
      sources_.add_comparison(first_id + index, *sites[index].instruction);
  }
  // A lone test costs no more where it stands than at the entry, if it runs at most once.
  const bool lone = sites.size() == 1 && sites.front().instruction->getParent()->isEntryBlock();
  llvm::Function* twin = sites.empty() || lone || !can_have_twin(function) ? nullptr : &make_twin(function);
  const auto let_all_be_forced = [&] {
    for (std::uint32_t index = 0; index < sites.size(); ++index) {
      if (can_be_forced(sites[index]))
        let_be_forced(*sites[index].instruction, first_id + index, load_forced);
    }
  };
  let_all_be_forced();
  if (twin != nullptr) {
    sites = find_comparisons(*twin);
    let_all_be_forced();
  }

  id_ = first_id;
  for (const Site& site : sites) {
    builder_.SetInsertPoint(twin != nullptr ? site.instruction : branch_on_flag(*site.instruction, flag_));
    std::visit(
        [this](const auto& operands) {
          tokens_.add(operands);
          log(operands);
        },
        site.operands);
    ++id_;
  }
  if (twin != nullptr) divert_to_twin(function, *twin, flag_);
}

void ComparisonLogger::let_be_forced(llvm::Instruction& compare, std::uint32_t id,
                                     llvm::function_ref<Value*(Builder&)> load_forced) {
  builder_.SetInsertPoint(&compare);
  llvm::Type* word = builder_.getInt32Ty();
  Value* holder = builder_.CreateLoad(
      word, builder_.CreateConstInBoundsGEP1_32(word, load_forced(builder_), id % wire::kForcedSlots));
  const auto* integers = llvm::dyn_cast<llvm::ICmpInst>(&compare);
  const bool true_if_equal = integers != nullptr && integers->getPredicate() == llvm::CmpInst::ICMP_EQ;
  Value* by_force =
      builder_.CreateSExt(builder_.CreateICmp(true_if_equal ? llvm::CmpInst::ICMP_EQ : llvm::CmpInst::ICMP_NE,
                                              holder, builder_.getInt32(id)),
                          compare.getType());
  // Untagged, since MemorySanitizer must pass on what it knows of the outcome.
  auto* outcome = llvm::BinaryOperator::Create(true_if_equal ? llvm::Instruction::Or : llvm::Instruction::And,
                                               &compare, by_force);
  outcome->insertAfter(&compare);
  outcome->setDebugLoc(compare.getDebugLoc());
  compare.replaceUsesWithIf(outcome, [&](const llvm::Use& use) { return use.getUser() != outcome; });
}

void ComparisonLogger::log(const IntegerComparison& comparison) {
  const auto& [left, right, ordered] = comparison;
  const unsigned constant = llvm::isa<llvm::Constant>(right) ? wire::kRightIsConstant : 0U;
  if (left->getType()->getScalarSizeInBits() > 64) {
    wire::ComparisonSite site{};
    site.traits = static_cast<std::uint8_t>(constant);
    return call("__beagle_log_wide", site,
                {widened(left), widened(builder_.CreateLShr(left, 64)), widened(right),
                 widened(builder_.CreateLShr(right, 64))});
  }
  const unsigned traits = constant | (ordered ? wire::kComparesOrder : 0U) |
                          (can_be_forced(comparison) ? wire::kCanBeForced : 0U);
  call("__beagle_log_integers", integer_site(*left, traits), {widened(left), widened(right)});
}

void ComparisonLogger::log(const Cell& cell) {
  if (cell.table == nullptr) return call("__beagle_log_cell", {}, {widened(cell.place)});
  const std::uint32_t own =
      std::exchange(id_, id_of((cell.table->hasLocalLinkage() ? module_.getSourceFileName() : "") +
                               cell.table->getName().str()));
  llvm::Type* wide = builder_.getInt64Ty();
  call("__beagle_log_cell", {},
       {builder_.CreateSub(builder_.CreatePtrToInt(cell.place, wide),
                           builder_.CreatePtrToInt(cell.table, wide))});
  id_ = own;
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
  if (can_be_forced(comparison)) site.traits = wire::kCanBeForced;
  site.left_form = left.form;
  site.right_form = right.form;
  llvm::Type* address = pointer_to(builder_.getInt8Ty());
  call("__beagle_log_bytes", site,
       {builder_.CreatePointerCast(left.address, address), widened(left.offset),
        widened(left.limit, UINT64_MAX), builder_.CreatePointerCast(right.address, address),
        widened(right.limit, UINT64_MAX)});
}

void ComparisonLogger::call(llvm::StringRef name, wire::ComparisonSite site, std::vector<Value*> arguments) {
  site.id = id_;
  std::uint64_t packed = 0;
  std::memcpy(&packed, &site, sizeof packed);
  arguments.insert(arguments.begin(), builder_.getInt64(packed));
  builder_.CreateCall(runtime_function(module_, name, arguments), arguments)->setDoesNotThrow();
}

Value* ComparisonLogger::widened(Value* integer, std::uint64_t if_null) {
  if (integer == nullptr) return builder_.getInt64(if_null);
  Value* bits =
      builder_.CreateBitCast(integer, builder_.getIntNTy(integer->getType()->getScalarSizeInBits()));
  return builder_.CreateZExtOrTrunc(bits, builder_.getInt64Ty());
}

}  // namespace beagle::pass
