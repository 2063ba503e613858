# The plugin runs inside QEMU, and the shim inside its guest. Neither needs QEMU to build, and both take the
# parts of the runtime that they share with instrumented programs as those are.

runtime_objects = $(call objects,$(patsubst %,llvm_mode/runtime/%.cc,$(1)))
$(OBJ)/qemu_mode/%.o: LOCAL_FLAGS += $(RUNTIME_FLAGS)

define link_for_qemu
@mkdir -p $(@D)
@echo "  LINK $@"
@$(CC) -shared $^ $(1) -o $@
endef

$(SUPPORT)/beagle-qemu.so: $(call objects,$(call sources,qemu_mode/plugin)) \
  $(call runtime_objects,batch_cursor connection fork_server system arch/$(ARCH)/bulk_bytes arch/$(ARCH)/system_call)
	$(call link_for_qemu)

PRODUCTS += $(SUPPORT)/beagle-qemu.so

ifeq ($(ARCH),x86_64)
# The shim has its own guard and page_copy. It stands in for system calls, which keep the vector registers.
SHIM_REWIND := $(filter-out %/guard.cc %/page_copy.cc,$(sort $(wildcard llvm_mode/runtime/rewind/*.cc)))
$(OBJ)/qemu_mode/shim/%.o: LOCAL_FLAGS += -mno-sse -mno-mmx

$(SUPPORT)/beagle-qemu-shim.so: $(call objects,$(call sources,qemu_mode/shim) $(SHIM_REWIND)) \
  $(call runtime_objects,connection fork_server input_file system arch/$(ARCH)/system_call)
	$(call link_for_qemu,-z now -z defs -ldl)

PRODUCTS += $(SUPPORT)/beagle-qemu-shim.so
endif
