# The recorder is a plug-in of clang, built as the pass is. The rest of this folder is part of afl-cc.

RECORDER_OBJECTS := $(call objects,$(call sources,llvm_mode/checking/recorder))
$(RECORDER_OBJECTS): private LOCAL_FLAGS += -std=c++17 -fno-rtti -fno-exceptions -fvisibility=hidden \
  -isystem $(shell $(LLVM_CONFIG) --includedir 2>/dev/null)
$(RECORDER_OBJECTS): $(OBJ)/llvm-choice

$(SUPPORT)/beagle-recorder.so: LOCAL_LIBS += -shared
$(SUPPORT)/beagle-recorder.so: $(RECORDER_OBJECTS)
	$(link)

CHECKING_OBJECTS := $(call objects,$(wildcard llvm_mode/checking/*.cc))
$(eval $(call precompile,base/precompiled.h,$(CHECKING_OBJECTS)))
$(OBJ)/libwrapper.a: $(CHECKING_OBJECTS)

PRODUCTS += $(SUPPORT)/beagle-recorder.so

$(BUILD)/tests/checking_builds: $(OBJ)/libwrapper.a
