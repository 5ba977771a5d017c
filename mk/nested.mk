# What a nested target needs beside the command: its host's first process, and the script that gets the host's kernel.

NESTED_INIT_SOURCES := $(call sources,host/nested/init)

$(eval $(call flavour_more,host,$(NESTED_INIT_SOURCES)))

# As in an archive, only what it needs of the command is linked.
$(BUILD)/barepmu-nested-init.elf: $(call objects,host,$(NESTED_INIT_SOURCES) $(HOST_SOURCES) $(LIB_SOURCES)) $(RELINK)
	$(Q)$(HOSTED_LINK) $(call objects,host,$(NESTED_INIT_SOURCES)) -Wl,--start-lib \
		$(call objects,host,$(filter-out host/main.c,$(HOST_SOURCES)) $(LIB_SOURCES)) -Wl,--end-lib \
		-Wl,--as-needed $(HOST_LIBS) -o $@
	$(note_inputs)

$(BUILD)/barepmu-host-kernel.sh: host/nested/host-kernel.sh $(RELINK)
	$(Q)install -D $< $@
	$(note_inputs)

$(BUILD)/barepmu-nested-init-arm64.sh: host/nested/init-arm64.sh $(RELINK)
	$(Q)install -D $< $@
	$(note_inputs)

SHIPPED += $(BUILD)/barepmu-nested-init-arm64.sh $(BUILD)/barepmu-nested-init.elf $(BUILD)/barepmu-host-kernel.sh
first-run: $(BUILD)/barepmu-nested-init.elf $(BUILD)/barepmu-host-kernel.sh
