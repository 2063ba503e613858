# `make bench` measures speed against AFL++ and libFuzzer; docs/speed.md describes it and its ARGS.
# `make bench-coverage` measures the code that they reach; see docs/coverage.md.
# `make bench-bugs` counts the bugs that they find; see docs/bugs-found.md.
# `make bench-swap` compares libBeagleFuzzer.a with libFuzzer; see docs/libfuzzer.md.
# `make bench-walls BENCH_BEFORE=BUILD` compares two builds of Beagle; see docs/mutation.md.

$(BUILD)/bench/replay: $(call objects,$(call sources,bench/replay)) $(LIBRARY)
	$(link)

$(BUILD)/bench/restart: $(call objects,bench/restart.cc) $(LIBRARY)
	$(link)

.PHONY: bench-options bench-servers bench bench-bugs bench-coverage bench-memory bench-programs bench-swap bench-sync bench-tools bench-walls
bench-tools: all $(BUILD)/bench/scheduler_scale $(BUILD)/bench/replay $(BUILD)/bench/restart

bench-programs: all
	@BENCH_BEAGLE=$(BUILD) bench/build.sh $(ARGS)

bench: bench-tools
	@BENCH_BEAGLE=$(BUILD) bench/speed.sh $(ARGS)

bench-coverage: bench-tools
	@BENCH_BEAGLE=$(BUILD) bench/coverage.sh $(ARGS)

bench-bugs: all
	@BENCH_BEAGLE=$(BUILD) bench/bugs.sh $(ARGS)

bench-swap: all
	@BENCH_BEAGLE=$(BUILD) bench/swap.sh $(ARGS)

bench-walls: all
	@BENCH_BEAGLE=$(BUILD) bench/walls.sh $(ARGS)

bench-options: all
	@BENCH_BEAGLE=$(BUILD) bench/options.sh $(ARGS)

bench-servers: all $(BUILD)/bench/restart
	@BENCH_BEAGLE=$(BUILD) bench/servers.sh $(ARGS)

bench-memory: all
	@BENCH_BEAGLE=$(BUILD) bench/memory.sh $(ARGS)

bench-sync: all
	@BENCH_BEAGLE=$(BUILD) bench/sync.sh $(ARGS)
