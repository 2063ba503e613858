#include "llvm_mode/pass/instrument.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <cstddef>
#include <string>

#include "base/wire/module.h"
#include "llvm_mode/pass/comparisons.h"
#include "llvm_mode/pass/ir.h"
#include "llvm_mode/pass/output.h"
#include "llvm_mode/pass/placement.h"
#include "llvm_mode/pass/source_map.h"

namespace beagle::pass {
namespace {

using llvm::BasicBlock;
using llvm::Value;

/// Marks a function that has its counters, should its bitcode be compiled again.
constexpr const char* kInstrumented = "beagle-instrumented";

/// After the sanitizers' constructors (1) and before any that a program may declare (101 and up).
constexpr int kConstructorPriority = 2;

/// The fields of wire::Module that instrumented code reads.
enum Field : unsigned { kCounters = 3, kTicks = 4, kForced = 6, kMarks = 7 };
static_assert(offsetof(wire::Module, counters) == 16 && offsetof(wire::Module, ticks) == 24 &&
              offsetof(wire::Module, forced) == 40 && offsetof(wire::Module, marks) == 48 &&
              sizeof(wire::Module) == 56);

llvm::StructType* descriptor_type(llvm::LLVMContext& context) {
  llvm::Type* word = llvm::Type::getInt32Ty(context);
  llvm::Type* wide = llvm::Type::getInt64Ty(context);
  llvm::Type* bytes = pointer_to(llvm::Type::getInt8Ty(context));
  return llvm::StructType::get(word, word, wide, bytes, pointer_to(wide), bytes, pointer_to(word), bytes);
}

BasicBlock::iterator start_of(BasicBlock& block) {
  auto position = block.getFirstInsertionPt();
  while (block.isEntryBlock() && llvm::isa<llvm::AllocaInst>(*position)) ++position;
  return position;
}

/// The runtime sets the pointers before the unit's code runs. Saying that they are invariant lets the
/// register allocator load them again instead of spilling them.
Value* load_field(Builder& builder, llvm::GlobalVariable& descriptor, Field field) {
  llvm::Type* type = descriptor.getValueType();
  llvm::LoadInst* pointer = builder.CreateLoad(type->getStructElementType(field),
                                               builder.CreateStructGEP(type, &descriptor, field));
  tag(*pointer, "invariant.load");
  if (!pointer->getFunction()->hasFnAttribute(llvm::Attribute::SanitizeThread)) return pointer;
  // LLVM 14's ThreadSanitizer ignores "nosanitize", but also every address space except the first.
  llvm::Type* element = builder.getIntNTy(field == kTicks ? 64 : field == kForced ? 32 : 8);
  return builder.CreateIntToPtr(builder.CreatePtrToInt(pointer, builder.getInt64Ty()),
                                pointer_to(element, 1));
}

/// Writes the instrumentation of a translation unit's functions, numbering their edges as it goes.
class Emitter {
 public:
  explicit Emitter(llvm::GlobalVariable& descriptor)
      : descriptor_{descriptor}, builder_{descriptor.getContext()} {}

  void emit(llvm::Function& function, const Placement& placement) {
    move_to(function.getEntryBlock());
    counters_ = load_field(kCounters);
    const std::uint32_t first_counter = next_counter_;
    for (BasicBlock* block : placement.counted) {
      if (!block->isEntryBlock()) move_to(*block);
      count_once(next_counter_++);
    }
    for (BasicBlock* header : placement.ticking) {
      move_to(*header);
      add_to(load_field(kTicks), builder_.getInt64(1));
    }
    std::vector<llvm::AllocaInst*> tallies;
    for (const RegisterLoop& loop : placement.register_loops) tallies.push_back(tally(function, loop));
    mark(function, first_counter);
    if (tallies.empty()) return;
    llvm::DominatorTree dominators{function};
    llvm::PromoteMemToReg(tallies, dominators);
  }

  [[nodiscard]] std::uint32_t edge_count() const { return next_counter_; }

 private:
  void move_to(BasicBlock& block) { builder_.SetInsertPoint(&*start_of(block)); }

  Value* load_field(Field field) { return pass::load_field(builder_, descriptor_, field); }

  Value* counter(std::uint32_t index) {
    return builder_.CreateConstInBoundsGEP1_32(builder_.getInt8Ty(), counters_, index);
  }

  void mark(llvm::Function& function, std::uint32_t first_counter) {
    if (next_counter_ == first_counter) return;
    move_to(function.getEntryBlock());
    Value* marks = load_field(kMarks);
    for (std::uint32_t index = first_counter / wire::kEdgesPerMark;
         index * wire::kEdgesPerMark < next_counter_; ++index)
      builder_.CreateStore(builder_.getInt8(1),
                           builder_.CreateConstInBoundsGEP1_32(builder_.getInt8Ty(), marks, index));
  }

  /// Adds the borrow of count - 255, which on x86 is a compare and an add-with-carry, with no branch.
  void count_once(std::uint32_t index) {
    Value* address = counter(index);
    Value* count = builder_.CreateLoad(builder_.getInt8Ty(), address);
    Value* difference =
        builder_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_with_overflow, count, builder_.getInt8(255));
    Value* below_limit =
        builder_.CreateZExt(builder_.CreateExtractValue(difference, 1), builder_.getInt8Ty());
    builder_.CreateStore(builder_.CreateAdd(count, below_limit), address);
  }

  void count_many(std::uint32_t index, Value* hits) {
    Value* address = counter(index);
    Value* count = builder_.CreateZExt(builder_.CreateLoad(builder_.getInt8Ty(), address), hits->getType());
    Value* sum = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, builder_.CreateAdd(count, hits),
                                                builder_.getInt64(255));
    builder_.CreateStore(builder_.CreateTrunc(sum, builder_.getInt8Ty()), address);
  }

  void add_to(Value* address, Value* amount) {
    builder_.CreateStore(builder_.CreateAdd(builder_.CreateLoad(builder_.getInt64Ty(), address), amount),
                         address);
  }

  /// Counts `loop`'s iterations in a local variable, which the caller promotes to a register.
  llvm::AllocaInst* tally(llvm::Function& function, const RegisterLoop& loop) {
    move_to(function.getEntryBlock());
    llvm::AllocaInst* iterations = builder_.CreateAlloca(builder_.getInt64Ty());
    for (BasicBlock* entry : loop.entries) {
      builder_.SetInsertPoint(entry->getTerminator());
      builder_.CreateStore(builder_.getInt64(0), iterations);
    }
    for (BasicBlock* header : loop.headers) {
      move_to(*header);
      add_to(iterations, builder_.getInt64(1));
    }
    for (BasicBlock* exit : loop.exits) {
      move_to(*exit);
      Value* total = builder_.CreateLoad(builder_.getInt64Ty(), iterations);
      add_to(load_field(kTicks), total);
      if (loop.back_edge != nullptr)
        count_many(next_counter_, builder_.CreateSub(total, builder_.getInt64(1)));
    }
    if (loop.back_edge != nullptr) ++next_counter_;
    return iterations;
  }

  llvm::GlobalVariable& descriptor_;
  Builder builder_;
  Value* counters_ = nullptr;
  std::uint32_t next_counter_ = 0;
};

bool wants_counters(const llvm::Function& function) {
  // The loader calls an ifunc's resolver while it is still relocating the descriptor's pointers.
  const auto is_ifunc = [](const llvm::User* user) { return llvm::isa<llvm::GlobalIFunc>(user); };
  const auto resolves = [&](const llvm::User* user) {
    return is_ifunc(user) || (llvm::isa<llvm::ConstantExpr>(user) && llvm::any_of(user->users(), is_ifunc));
  };
  return !function.isDeclarationForLinker() && !function.hasFnAttribute(kInstrumented) &&
         !function.hasFnAttribute(llvm::Attribute::Naked) &&
         !function.hasFnAttribute(llvm::Attribute::NoSanitizeCoverage) &&
         llvm::none_of(function.users(), resolves);
}

/// Until it is registered a unit counts in spare storage. All of a program's units share one small area, so
/// rewinding has that much less to restore.
void describe(llvm::GlobalVariable& descriptor, std::uint32_t edge_count, std::uint64_t id,
              llvm::Constant* logging) {
  llvm::Module& module = *descriptor.getParent();
  llvm::IRBuilder<> make{module.getContext()};
  llvm::Constant* spare_bytes =
      common_storage(module, make.getInt8Ty(), edge_count, "__beagle_spare_counters");
  descriptor.setInitializer(llvm::ConstantStruct::get(
      descriptor_type(module.getContext()),
      {make.getInt32(wire::kModuleVersion), make.getInt32(edge_count), make.getInt64(id), spare_bytes,
       common_storage(module, make.getInt64Ty(), 1, "__beagle_spare_ticks"), logging,
       common_storage(module, make.getInt32Ty(), wire::kForcedSlots, "__beagle_nothing_forced"),
       spare_bytes}));
}

void add_constructor(llvm::GlobalVariable& descriptor) {
  llvm::Module& module = *descriptor.getParent();
  llvm::LLVMContext& context = module.getContext();
  llvm::Type* nothing = llvm::Type::getVoidTy(context);
  llvm::FunctionCallee runtime = runtime_function(module, "__beagle_register_module", {&descriptor});

  llvm::Function* constructor = llvm::Function::createWithDefaultAttr(llvm::FunctionType::get(nothing, false),
                                                                      llvm::GlobalValue::InternalLinkage, 0,
                                                                      "beagle.module_ctor", &module);
  constructor->addFnAttr(llvm::Attribute::NoUnwind);
  constructor->addFnAttr(llvm::Attribute::NoSanitizeCoverage);
  llvm::IRBuilder<> builder{BasicBlock::Create(context, "", constructor)};
  BasicBlock* call = BasicBlock::Create(context, "", constructor);
  BasicBlock* done = BasicBlock::Create(context, "", constructor);
  builder.CreateCondBr(builder.CreateIsNotNull(runtime.getCallee()), call, done);
  builder.SetInsertPoint(call);
  builder.CreateCall(runtime, &descriptor);
  builder.CreateBr(done);
  builder.SetInsertPoint(done);
  builder.CreateRetVoid();
  llvm::appendToGlobalCtors(module, constructor, kConstructorPriority);
}

}  // namespace

bool instrument(llvm::Module& module) {
  std::vector<llvm::Function*> functions;
  for (llvm::Function& function : module) {
    if (wants_counters(function)) functions.push_back(&function);
  }
  if (functions.empty()) return false;

  // AddressSanitizer gives no red zones to globals with this prefix.
  auto* descriptor = new llvm::GlobalVariable{module,  descriptor_type(module.getContext()),
                                              false,   llvm::GlobalValue::InternalLinkage,
                                              nullptr, "__sancov_gen_beagle_module"};
  Emitter emitter{*descriptor};
  SourceMap sources;
  ComparisonLogger logger{module, sources};
  std::string identity = module.getSourceFileName();
  for (llvm::Function* function : functions) {
    const Placement placement = place_instrumentation(*function);
    sources.add(*function, placement, emitter.edge_count());
    emitter.emit(*function, placement);
    logger.add_to(*function, [&](Builder& builder) { return load_field(builder, *descriptor, kForced); });
    let_output_be_skipped(*function);
    function->addFnAttr(kInstrumented);
    identity += ' ' + function->getName().str() + ' ' + std::to_string(emitter.edge_count());
  }
  describe(*descriptor, emitter.edge_count(), llvm::xxHash64(identity), logger.flag());
  logger.attach_tokens();
  sources.attach(module, llvm::xxHash64(identity), emitter.edge_count());
  add_constructor(*descriptor);
  return true;
}

}  // namespace beagle::pass
