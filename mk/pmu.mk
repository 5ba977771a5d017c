# The parts of pmu/ and harness/ that need no real CPU, for their unit tests.

UNIT_SOURCES_pmu := $(addprefix pmu/,counter.c counter_math.c driver.c facility.c pmu.c counter64.c) \
	$(addprefix pmu/x86/,amd_events.c intel_events.c netburst.c netburst_wiring.c p6_events.c) kernel/register.c
UNIT_SOURCES_pmuv3 := $(addprefix pmu/,counter.c counter_math.c driver.c facility.c pmu.c arm64/driver.c arm64/pacer.c) \
	kernel/register.c
UNIT_SOURCES_harness := harness/errata.c $(ERRATA_TABLES)

# Prints the tables of groups and errata, for tests/tables.bats and tests/faults.bash.
tables_FLAGS := $(HOSTED_FLAGS)
TABLES_SOURCES := tests/tables/print.c $(ERRATA_TABLES) lib/suite.c lib/text.c

$(eval $(call flavour,tables,$(TABLES_SOURCES)))

$(BUILD)/tests/tables: $(call objects,tables,$(TABLES_SOURCES)) $(RELINK)
	@mkdir -p $(@D)
	$(Q)$(HOSTED_LINK) $(filter %.o,$^) -o $@

test-programs: $(BUILD)/tests/tables
