# One program under four names; a name with "++" compiles C++.
WRAPPER_ALIASES := $(addprefix $(BIN)/,afl-c++ afl-clang-fast afl-clang-fast++)

WRAPPER_LIBRARY := $(OBJ)/libwrapper.a
$(WRAPPER_LIBRARY): $(call objects,$(filter-out %/main.cc,$(call sources,llvm_mode/wrapper base)))
	$(archive)

# The pass loads only into the clang whose headers it was built with.
$(OBJ)/llvm_mode/wrapper/main.o: LOCAL_FLAGS += -DBEAGLE_LLVM_BIN='"$(LLVM_BIN)"'

$(BIN)/afl-cc: $(OBJ)/llvm_mode/wrapper/main.o $(WRAPPER_LIBRARY)
	$(link)

$(WRAPPER_ALIASES): | $(BIN)/afl-cc
	@ln -sf afl-cc $@

$(BUILD)/tests/compiler: $(WRAPPER_LIBRARY)

PRODUCTS += $(BIN)/afl-cc $(WRAPPER_ALIASES)
