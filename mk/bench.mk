# `make bench`: the instrument's own weight, each figure beside its baseline.

bench_FLAGS := $(HOSTED_FLAGS)
$(eval $(call flavour,bench,tests/bench/gaps.c))

$(BUILD)/bench/gaps: $(call objects,bench,tests/bench/gaps.c lib/stats.c) $(RELINK)
	@mkdir -p $(@D)
	$(Q)$(HOSTED_LINK) -static $(filter %.o,$^) -o $@

$(BUILD)/bench/exit.elf: $(call objects,i586,boot/x86/header.S tests/bench/exit.S) linker.ld $(RELINK)
	@mkdir -p $(@D)
	$(Q)$(LLD) -T linker.ld $(filter %.o,$^) -o $@

# Many baselines are the first release's, which is built from the history. Its warnings were errors.
FIRST_RELEASE := 9a8955e
$(BUILD)/bench/release/build/barepmu:
	@git cat-file -e $(FIRST_RELEASE) 2>/dev/null || \
		{ echo "make bench needs a git clone with its history, to build the first release" >&2; false; }
	@rm -rf $(BUILD)/bench/release && mkdir -p $(BUILD)/bench/release
	$(Q)git archive $(FIRST_RELEASE) | tar -x -C $(BUILD)/bench/release
	$(Q)$(MAKE) --silent -C $(BUILD)/bench/release BUILD=build WARNINGS=-w

.PHONY: bench
bench:
	$(Q)tools/setup build efi x86 power arm nested debian test bench
	$(Q)$(MAKE) --silent --no-print-directory -j$(JOBS) all $(BUILD)/bench/gaps $(BUILD)/bench/exit.elf \
		$(BUILD)/tests/witness/init $(BUILD)/tests/witness/workload $(BUILD)/tests/witness/calls \
		$(BUILD)/bench/release/build/barepmu
	$(Q)$(TEST_ENVIRONMENT) tests/bench/run
