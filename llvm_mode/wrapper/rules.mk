# One program under several names, which tell it the compiler and the language.
WRAPPER_ALIASES := $(addprefix $(BIN)/,afl-c++ afl-clang afl-clang++ afl-clang-fast afl-clang-fast++ afl-gcc afl-g++)

WRAPPER_LIBRARY := $(OBJ)/libwrapper.a
$(WRAPPER_LIBRARY): $(call folders,$(call sources,llvm_mode/wrapper base))
	$(archive)

# The pass loads only into the clang whose headers it was built with, so both follow LLVM_CONFIG.
LLVM_VERSION := $(shell $(LLVM_CONFIG) --version 2>/dev/null)
$(OBJ)/llvm_mode/wrapper/folder.o: private LOCAL_FLAGS += -DBEAGLE_LLVM_BIN='"$(LLVM_BIN)"' \
  -DBEAGLE_LLVM_MAJOR=$(firstword $(subst ., ,$(LLVM_VERSION)))
$(call folders,$(call sources,llvm_mode/wrapper llvm_mode/pass)): $(OBJ)/llvm-choice

# Rewritten only when it would change.
$(OBJ)/llvm-choice: always
	@mkdir -p $(@D)
	@echo '$(LLVM_VERSION) $(LLVM_BIN)' | cmp -s - $@ || echo '$(LLVM_VERSION) $(LLVM_BIN)' >$@

$(BIN)/afl-cc: $(OBJ)/llvm_mode/wrapper/main.o $(WRAPPER_LIBRARY)
	$(link)

$(WRAPPER_ALIASES): | $(BIN)/afl-cc
	@ln -sf afl-cc $@

$(BUILD)/tests/compiler: $(WRAPPER_LIBRARY)

PRODUCTS += $(BIN)/afl-cc $(WRAPPER_ALIASES)
