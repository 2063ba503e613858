# An archive, so that only a program or library whose code makes these calls gets them. Each has a hidden
# copy, and so loads into a program without the runtime.

CALLBACK_OBJECTS := $(call objects,$(call sources,llvm_mode/callbacks))
$(CALLBACK_OBJECTS): LOCAL_FLAGS += -fno-exceptions -fvisibility=hidden -fno-sanitize=all -O2

$(SUPPORT)/libbeagle-callbacks.a: $(filter-out %/ubsan_traps.o,$(CALLBACK_OBJECTS))
	$(archive)

# Apart, because a library must not find these where the program has the real ones.
$(SUPPORT)/libbeagle-ubsan-traps.a: $(filter %/ubsan_traps.o,$(CALLBACK_OBJECTS))
	$(archive)

PRODUCTS += $(SUPPORT)/libbeagle-callbacks.a $(SUPPORT)/libbeagle-ubsan-traps.a
