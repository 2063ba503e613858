# docs/benchmarks.md describes each of these.

$(BUILD)/bench/replay: $(call objects,$(call sources,bench/replay)) $(LIBRARY)
	$(link)

$(BUILD)/bench/restart: $(call objects,bench/restart.cc) $(LIBRARY)
	$(link)

SCRIPTED := bugs diff memory options swap sync walls
.PHONY: bench bench-coverage bench-programs bench-servers bench-study bench-tools $(SCRIPTED:%=bench-%)
bench-tools: all $(BUILD)/bench/scheduler_scale $(BUILD)/bench/replay

bench-programs: all
	@BENCH_BEAGLE=$(BUILD) bench/build.sh $(ARGS)

bench: bench-tools
	@BENCH_BEAGLE=$(BUILD) bench/speed.sh $(ARGS)

bench-coverage: bench-tools
	@BENCH_BEAGLE=$(BUILD) bench/coverage.sh $(ARGS)

bench-servers: all $(BUILD)/bench/restart
	@BENCH_BEAGLE=$(BUILD) bench/servers.sh $(ARGS)

bench-study: all
	@BENCH_BEAGLE=$(BUILD) bench/schedulers.sh $(ARGS)

$(SCRIPTED:%=bench-%): bench-%: all
	@BENCH_BEAGLE=$(BUILD) bench/$*.sh $(ARGS)
