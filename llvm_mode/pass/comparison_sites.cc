#include "llvm_mode/pass/comparison_sites.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include <optional>

namespace beagle::pass {
namespace {

using llvm::Value;
using wire::OperandForm;

constexpr int kNone = -1;

/// Which arguments make an operand.
struct Parameters {
  OperandForm form;
  int address;
  int limit = kNone;
  int offset = kNone;
};

struct Routine {
  /// With a space on both sides of each.
  llvm::StringRef names;
  Parameters left;
  Parameters right;
};

constexpr OperandForm kMemory = OperandForm::kMemory;
constexpr OperandForm kText = OperandForm::kText;
/// Stands for either library's std::string.
constexpr OperandForm kString = OperandForm::kGnuString;

constexpr Routine kFunctions[] = {
    {" memcmp bcmp CRYPTO_memcmp ", {kMemory, 0, 2}, {kMemory, 1, 2}},
    {" memmem ", {kMemory, 0, 1}, {kMemory, 2, 3}},
    {" strcmp strcasecmp strcoll strstr strcasestr g_strcmp0 g_ascii_strcasecmp ", {kText, 0}, {kText, 1}},
    {" strncmp strncasecmp g_ascii_strncasecmp ", {kText, 0, 2}, {kText, 1, 2}},
};

/// The members of std::string that its library compiles, by the ends of their symbols.
constexpr Routine kStringMembers[] = {
    {" 7compareEPKc 4findEPKcm 5rfindEPKcm ", {kString, 0}, {kText, 1}},
    {" 7compareERKS4_ 7compareERKS5_ 4findERKS4_m 5rfindERKS4_m ", {kString, 0}, {kString, 1}},
    {" 7compareEmmPKc ", {kString, 0, 2, 1}, {kText, 3}},
    {" 7compareEmmPKcm ", {kString, 0, 2, 1}, {kMemory, 3, 4}},
    {" 7compareEmmRKS4_ ", {kString, 0, 2, 1}, {kString, 3}},
    {" 4findEPKcmm 5rfindEPKcmm ", {kString, 0}, {kMemory, 1, 3}},
};
constexpr llvm::StringRef kGnuPrefix = "_ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE";
constexpr llvm::StringRef kLlvmPrefix = "_ZNKSt3__112basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEE";

/// Nothing if the program's function merely has the same name.
std::optional<ByteOperand> operand_of(const llvm::CallBase& call, Parameters parameters,
                                      OperandForm strings) {
  bool fits = true;
  const auto argument = [&](int index, bool is_address) -> Value* {
    if (index == kNone) return nullptr;
    const auto position = static_cast<unsigned>(index);
    Value* value = position < call.arg_size() ? call.getArgOperand(position) : nullptr;
    fits &=
        value != nullptr && (is_address ? value->getType()->isPointerTy() : value->getType()->isIntegerTy());
    return value;
  };
  const ByteOperand operand{argument(parameters.address, true),
                            parameters.form == kString ? strings : parameters.form,
                            argument(parameters.offset, false), argument(parameters.limit, false)};
  return fits ? std::optional{operand} : std::nullopt;
}

std::optional<ByteComparison> as_byte_comparison(const Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&value);
  const auto* callee = call != nullptr
                           ? llvm::dyn_cast<llvm::Function>(call->getCalledOperand()->stripPointerCasts())
                           : nullptr;
  if (callee == nullptr) return std::nullopt;
  llvm::StringRef name = callee->getName();
  const bool gnu = name.consume_front(kGnuPrefix);
  const bool member = gnu || name.consume_front(kLlvmPrefix);
  const std::string word = ' ' + name.str() + ' ';
  using Table = llvm::ArrayRef<Routine>;
  for (const Routine& routine : member ? Table{kStringMembers} : Table{kFunctions}) {
    if (!routine.names.contains(word)) continue;
    const OperandForm strings = gnu ? OperandForm::kGnuString : OperandForm::kLlvmString;
    const std::optional<ByteOperand> left = operand_of(*call, routine.left, strings);
    const std::optional<ByteOperand> right = operand_of(*call, routine.right, strings);
    if (left && right) return ByteComparison{*left, *right};
  }
  return std::nullopt;
}

/// A variable that steps by a constant each time round a loop, or its next value.
bool counts_iterations(Value* value) {
  using namespace llvm::PatternMatch;
  Value* stepped = nullptr;
  if (match(value, m_Add(m_Value(stepped), m_ConstantInt()))) value = stepped;
  const auto* variable = llvm::dyn_cast<llvm::PHINode>(value);
  return variable != nullptr && llvm::any_of(variable->incoming_values(), [&](Value* incoming) {
           return match(incoming, m_Add(m_Specific(variable), m_ConstantInt()));
         });
}

bool may_come_from_input(Value* value, unsigned widest = 64) {
  const auto* type = llvm::dyn_cast<llvm::IntegerType>(value->getType());
  return type != nullptr && type->getBitWidth() >= 8 && type->getBitWidth() <= widest &&
         !llvm::isa<llvm::Constant>(value) && !counts_iterations(value) && !as_byte_comparison(*value);
}

void add_integer_comparison(llvm::ICmpInst& compare, std::vector<Site>& sites) {
  using namespace llvm::PatternMatch;
  Value* left = compare.getOperand(0);
  Value* right = compare.getOperand(1);
  if (llvm::isa<llvm::Constant>(left)) std::swap(left, right);
  const unsigned widest = compare.isEquality() ? 128 : 64;
  if (!may_come_from_input(left, widest) ||
      !(llvm::isa<llvm::ConstantInt>(right) || may_come_from_input(right, widest)))
    return;

  // The optimiser writes `low <= x && x < high` as `x - low < high - low`, and neither side is in the input.
  Value* unshifted = nullptr;
  llvm::ConstantInt* shift = nullptr;
  const auto* length = llvm::dyn_cast<llvm::ConstantInt>(right);
  if (compare.isUnsigned() && length != nullptr &&
      match(left, m_Add(m_Value(unshifted), m_ConstantInt(shift)))) {
    for (const llvm::APInt& bound : {-shift->getValue(), length->getValue() - shift->getValue()}) {
      sites.push_back({&compare, IntegerComparison{
                                     unshifted, llvm::ConstantInt::get(compare.getContext(), bound), true}});
    }
    return;
  }
  sites.push_back({&compare, IntegerComparison{left, right, compare.isRelational()}});
}

void add_real_comparison(llvm::FCmpInst& compare, std::vector<Site>& sites) {
  Value* left = compare.getOperand(0);
  Value* right = compare.getOperand(1);
  if (llvm::isa<llvm::Constant>(left)) std::swap(left, right);
  if (llvm::isa<llvm::Constant>(left) || !(left->getType()->isFloatTy() || left->getType()->isDoubleTy()))
    return;
  if (const auto* constant = llvm::dyn_cast<llvm::ConstantFP>(right)) {
    llvm::APFloat value = constant->getValueAPF();
    // C widens a float to compare it with a plain literal, but the input holds the float.
    if (const auto* widening = llvm::dyn_cast<llvm::FPExtInst>(left);
        widening && widening->getSrcTy()->isFloatTy()) {
      bool inexact = false;
      value.convert(llvm::APFloat::IEEEsingle(), llvm::APFloat::rmNearestTiesToEven, &inexact);
      left = widening->getOperand(0);
    }
    right = llvm::ConstantInt::get(compare.getContext(), value.bitcastToAPInt());
  }
  sites.push_back({&compare, IntegerComparison{left, right, !compare.isEquality()}});
}

void add_cell(llvm::LoadInst& load, std::vector<Site>& sites) {
  // A larger one would be most of the map, and most likely holds a formula's values.
  constexpr std::uint64_t kLargestTable = 64U << 10;
  auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(load.getPointerOperand()->stripPointerCasts());
  auto* table =
      step != nullptr ? llvm::dyn_cast<llvm::GlobalVariable>(llvm::getUnderlyingObject(step)) : nullptr;
  if (table == nullptr || !table->isConstant() || !table->getValueType()->isSized() ||
      load.getModule()->getDataLayout().getTypeAllocSize(table->getValueType()) > kLargestTable)
    return;
  const auto is_chosen = [](Value* index) {
    if (const auto* cast = llvm::dyn_cast<llvm::CastInst>(index)) index = cast->getOperand(0);
    return !llvm::isa<llvm::Constant>(index) && !counts_iterations(index);
  };
  if (llvm::any_of(step->indices(), is_chosen)) sites.push_back({&load, Cell{table, step}});
}

}  // namespace

std::vector<Site> find_comparisons(llvm::Function& function) {
  std::vector<Site> sites;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (instruction.hasMetadata("nosanitize")) continue;  // A sanitizer's check.
    if (auto* compare = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) {
      add_integer_comparison(*compare, sites);
    } else if (auto* reals = llvm::dyn_cast<llvm::FCmpInst>(&instruction)) {
      add_real_comparison(*reals, sites);
    } else if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      add_cell(*load, sites);
    } else if (auto* select = llvm::dyn_cast<llvm::SelectInst>(&instruction)) {
      if (select->getCondition()->getType()->isIntegerTy())
        sites.push_back({select, Cell{nullptr, select->getCondition()}});
    } else if (auto* choice = llvm::dyn_cast<llvm::SwitchInst>(&instruction)) {
      if (choice->getNumCases() > 0 && may_come_from_input(choice->getCondition()))
        sites.push_back({choice, choice});
    } else if (const std::optional<ByteComparison> bytes = as_byte_comparison(instruction)) {
      sites.push_back({&instruction, *bytes});
    }
  }
  return sites;
}

}  // namespace beagle::pass
