# Preloaded under --network. It makes its own system calls, and so wakes no sanitizer.

NETWORK_OBJECTS := $(call objects,$(call sources,llvm_mode/network))
$(NETWORK_OBJECTS): LOCAL_FLAGS = $(RUNTIME_FLAGS)

$(SUPPORT)/beagle-network.so: $(NETWORK_OBJECTS) \
  $(call objects,llvm_mode/runtime/system.cc $(wildcard llvm_mode/runtime/arch/$(ARCH)/*.cc))
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(CC) -shared -Wl,-z,now,-z,defs,-Bsymbolic-functions $^ -o $@

PRODUCTS += $(SUPPORT)/beagle-network.so
