# DARWIN as a library for other fuzzers, behind include/beagle/darwin.h.

DARWIN_OBJECTS := $(call objects,$(call sources,darwin) base/error.cc base/text.cc)

$(BUILD)/lib/libdarwin.a: $(DARWIN_OBJECTS)
	$(archive)

$(BUILD)/lib/libdarwin.so: private LOCAL_LIBS += -shared -Wl,-soname,libdarwin.so,--version-script=darwin/exports.map
$(BUILD)/lib/libdarwin.so: $(DARWIN_OBJECTS) darwin/exports.map
	$(link)

PRODUCTS += $(BUILD)/lib/libdarwin.a $(BUILD)/lib/libdarwin.so
