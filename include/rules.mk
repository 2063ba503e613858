# The C headers that plug-ins and other fuzzers are built with.

$(BUILD)/include/%.h: include/%.h
	@mkdir -p $(@D)
	@cp $< $@

PRODUCTS += $(addprefix $(BUILD)/,$(wildcard include/beagle/*.h))
