# An archive, so that only a program or library whose code makes these calls gets them.

CALLBACK_OBJECTS := $(call objects,$(call sources,llvm_mode/callbacks))
$(CALLBACK_OBJECTS): LOCAL_FLAGS += -fno-exceptions -fvisibility=hidden -fno-sanitize=all -O2

$(SUPPORT)/libbeagle-callbacks.a: $(CALLBACK_OBJECTS)
	$(archive)

PRODUCTS += $(SUPPORT)/libbeagle-callbacks.a
