# libFuzzer targets: each tests/fuzz/NAME_fuzz.c, with the seeds in FUZZ_SEEDS_NAME and perhaps tests/fuzz/NAME.dict.
# `make test` runs them briefly (tests/fuzz.bats). `make fuzz` runs each for FUZZ_SECONDS, and keeps what it learnt.

FUZZ_SECONDS ?= 600
FUZZ_SEEDS_script := $(wildcard scripts/*.pmu tests/fuzz/*.pmu)
FUZZ_SEEDS_snippet := $(wildcard tests/fuzz/*.snippet)
FUZZ_SEEDS_log := $(wildcard tests/fixtures/format-1/*.log)
# What nothing refers to, since it registers itself.
FUZZ_WHOLE_log := $(addprefix host/report/,text.c json.c tap.c junit.c csv.c html.c script.c)

fuzz_FLAGS = $(HOSTED_FLAGS) $(GLIB_FLAGS) -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_TARGETS := $(sort $(wildcard tests/fuzz/*_fuzz.c))
FUZZ_NAMES := $(FUZZ_TARGETS:tests/fuzz/%_fuzz.c=%)
FUZZ_SOURCES := $(LIB_SOURCES) tests/unit/script/bench.c $(addprefix host/script/,event_list.c listing.c sweep.c) \
	$(filter-out host/main.c host/script/%,$(call sources,host $(addprefix host/,support target qemu run log report compare fleet trend)))

$(eval $(call flavour,fuzz,$(FUZZ_TARGETS) $(FUZZ_SOURCES)))

# As in an archive, only what a target needs is linked.
$(BUILD)/fuzz/%: $(call objects,fuzz,tests/fuzz/%_fuzz.c $(FUZZ_SOURCES)) $(RELINK)
	@mkdir -p $@.seeds
	$(Q)$(if $(FUZZ_SEEDS_$*),cp $(FUZZ_SEEDS_$*) $@.seeds/)
	$(Q)$(HOSTED_LINK) -fsanitize=fuzzer,address,undefined $< $(call objects,fuzz,$(FUZZ_WHOLE_$*)) \
		-Wl,--start-lib $(call objects,fuzz,$(filter-out $(FUZZ_WHOLE_$*),$(FUZZ_SOURCES))) \
		-Wl,--end-lib -lelf -lglib-2.0 -ljansson -lz -lm -o $@

.PHONY: fuzz $(FUZZ_NAMES:%=fuzz-%)
test-programs: $(FUZZ_NAMES:%=$(BUILD)/fuzz/%)
fuzz: $(FUZZ_NAMES:%=fuzz-%)

$(FUZZ_NAMES:%=fuzz-%): fuzz-%: $(BUILD)/fuzz/%
	@mkdir -p $<.corpus
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=30 -close_fd_mask=3 -artifact_prefix=$<- \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) $<.corpus $<.seeds
