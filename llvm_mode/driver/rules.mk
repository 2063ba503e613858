# An archive, so that a program's own main() or LLVMFuzzerMutate() wins over the driver's.

DRIVER_OBJECTS := $(call objects,$(call sources,llvm_mode/driver))
$(DRIVER_OBJECTS): LOCAL_FLAGS += -fno-exceptions -fno-rtti -fno-sanitize=all -U_FORTIFY_SOURCE -O2

$(SUPPORT)/libAFLDriver.a: $(DRIVER_OBJECTS)
	$(archive)

PRODUCTS += $(SUPPORT)/libAFLDriver.a
