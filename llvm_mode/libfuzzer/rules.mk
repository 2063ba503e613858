# libBeagleFuzzer.a: the driver and the runtime, with what plain clang's -fsanitize=fuzzer-no-link calls.

CLANG_HOOKS := $(OBJ)/llvm_mode/libfuzzer
$(CLANG_HOOKS)/%.o: private LOCAL_FLAGS += $(DRIVER_FLAGS) -fno-builtin -g0

# One object, since a sanitizer has weak hooks of its own, which would keep ours from being fetched.
$(CLANG_HOOKS)/beagle-driver.o: $(DRIVER_OBJECTS) $(CLANG_HOOKS)/counters.o $(CLANG_HOOKS)/comparisons.o
	@$(LD) -r $^ -o $@

$(SUPPORT)/libBeagleFuzzer.a: $(DRIVER_EXTRAS) $(CLANG_HOOKS)/beagle-driver.o $(CLANG_HOOKS)/interceptors.o \
  $(SUPPORT)/beagle-rt.o
	$(archive)

LIBFUZZER_PACKAGES := $(BUILD)/lib/cmake/Beagle/BeagleConfig.cmake $(BUILD)/lib/pkgconfig/beagle-fuzzer.pc
$(BUILD)/lib/cmake/Beagle/BeagleConfig.cmake: llvm_mode/libfuzzer/BeagleConfig.cmake base/version.h
$(BUILD)/lib/pkgconfig/beagle-fuzzer.pc: llvm_mode/libfuzzer/beagle-fuzzer.pc base/version.h
$(LIBFUZZER_PACKAGES):
	@mkdir -p $(@D)
	@sed "s/@VERSION@/$$(sed -n 's/.*kVersion = "\(.*\)";/\1/p' base/version.h)/" llvm_mode/libfuzzer/$(@F) >$@

PRODUCTS += $(SUPPORT)/libBeagleFuzzer.a $(LIBFUZZER_PACKAGES)
