# Archives, so that a program's own main() or LLVMFuzzerMutate() wins over the driver's.

DRIVER := $(OBJ)/llvm_mode/driver
DRIVER_FLAGS := -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-sanitize=all -U_FORTIFY_SOURCE -O2
# With debug information, its inlined functions would show in stacks without their namespace.
$(DRIVER)/%.o: private LOCAL_FLAGS += $(DRIVER_FLAGS) -g0
DRIVER_EXTRAS := $(DRIVER)/main.o $(DRIVER)/mutate.o
DRIVER_OBJECTS := $(filter-out $(DRIVER_EXTRAS),$(call objects,$(call sources,llvm_mode/driver))) $(DRIVER)/engine_image.o

# It needs no more of the machine that runs the harness than the C library.
$(DRIVER)/engine: LOCAL_LIBS += -static-libstdc++ -static-libgcc -s
$(DRIVER)/engine: $(OBJ)/tools/libfuzzer/main.o $(LIBRARY)
	$(link)

$(DRIVER)/engine_image.o: llvm_mode/driver/engine_image.S $(DRIVER)/engine
	@LC_ALL=C tr '\000-\377' '\200-\377\000-\177' <$(DRIVER)/engine >$(DRIVER)/engine.flipped
	@$(CC) -DIMAGE='"$(DRIVER)/engine.flipped"' -c $< -o $@

$(SUPPORT)/libAFLDriver.a: $(DRIVER_EXTRAS) $(DRIVER_OBJECTS)
	$(archive)

PRODUCTS += $(SUPPORT)/libAFLDriver.a
