# The pass is loaded into clang, which supplies LLVM's symbols. LLVM 14's headers are not C++20.
PASS_FLAGS := -std=c++17 -fno-rtti -fno-exceptions -fvisibility=hidden \
  -isystem $(shell $(LLVM_CONFIG) --includedir 2>/dev/null)
$(OBJ)/llvm_mode/pass/%: private LOCAL_FLAGS += $(PASS_FLAGS)

$(SUPPORT)/beagle-pass.so: LOCAL_LIBS += -shared
$(SUPPORT)/beagle-pass.so: $(call folders,$(call sources,llvm_mode/pass))
	$(link)

PRODUCTS += $(SUPPORT)/beagle-pass.so
