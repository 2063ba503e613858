# One program under four names; a name with "++" compiles C++.
WRAPPER_OBJECTS := $(call objects,$(filter-out %/main.cc,$(call sources,llvm_mode/wrapper)) \
  base/error.cc base/files.cc base/text.cc)
WRAPPER_ALIASES := $(addprefix $(BIN)/,afl-c++ afl-clang-fast afl-clang-fast++)

# The pass loads only into the clang whose headers it was built with.
$(OBJ)/llvm_mode/wrapper/main.o: LOCAL_FLAGS += -DBEAGLE_LLVM_BIN='"$(LLVM_BIN)"'

$(BIN)/afl-cc: $(OBJ)/llvm_mode/wrapper/main.o $(WRAPPER_OBJECTS)
	$(link)

$(WRAPPER_ALIASES): | $(BIN)/afl-cc
	@ln -sf afl-cc $@

$(BUILD)/tests/compiler: $(WRAPPER_OBJECTS)

PRODUCTS += $(BIN)/afl-cc $(WRAPPER_ALIASES)
