# The text that `barepmu explain` prints and a failure quotes. It comes from the docs and the sources, and is in no image.

manual_FLAGS := $(HOSTED_FLAGS)
ERRATA_SOURCES := tools/print-errata.c $(ERRATA_TABLES)
EXPLAINED := docs/experiments.md $(sort $(wildcard harness/*.c experiments/*.c experiments/*/*.c))

$(eval $(call flavour,manual,$(ERRATA_SOURCES)))

$(BUILD)/obj/manual/print-errata: $(call objects,manual,$(ERRATA_SOURCES))
	$(Q)$(HOSTED_LINK) $^ -o $@

$(BUILD)/barepmu-manual.txt: tools/make-manual $(BUILD)/obj/manual/print-errata $(EXPLAINED) $(RELINK)
	$(Q){ tools/make-manual $(EXPLAINED) && $(BUILD)/obj/manual/print-errata; } >$@
	$(note_inputs)

SHIPPED += $(BUILD)/barepmu-manual.txt
first-run: $(BUILD)/barepmu-manual.txt
