# The two subfolders are plug-ins of clang, built as the pass is. The rest is part of afl-cc.

RECORDER_OBJECTS := $(call folders,$(call sources,llvm_mode/checking/recorder))
SIZE_LIMIT_OBJECTS := $(call folders,$(call sources,llvm_mode/checking/size_limit))
$(RECORDER_OBJECTS) $(SIZE_LIMIT_OBJECTS): private LOCAL_FLAGS += -std=c++17 -fno-rtti -fno-exceptions \
  -fvisibility=hidden -isystem $(shell $(LLVM_CONFIG) --includedir 2>/dev/null)
$(RECORDER_OBJECTS) $(SIZE_LIMIT_OBJECTS): $(OBJ)/llvm-choice

CHECKING_PLUGINS := $(SUPPORT)/beagle-recorder.so $(SUPPORT)/beagle-size-limit.so
$(SUPPORT)/beagle-recorder.so: $(RECORDER_OBJECTS)
$(SUPPORT)/beagle-size-limit.so: $(SIZE_LIMIT_OBJECTS)
$(CHECKING_PLUGINS): private LOCAL_LIBS += -shared
$(CHECKING_PLUGINS):
	$(link)

$(OBJ)/libwrapper.a: $(OBJ)/llvm_mode/checking/folder.o

$(BUILD)/tests/checking_builds: $(OBJ)/libwrapper.a

PRODUCTS += $(CHECKING_PLUGINS)
