# What a nested target needs beside the command: the first process of an x86 host.

NESTED_INIT_SOURCES := $(call sources,host/nested/init)

$(eval $(call flavour_more,host,$(NESTED_INIT_SOURCES)))

# As in an archive, only what it needs of the command is linked.
$(BUILD)/barepmu-nested-init.elf: $(call objects,host,$(NESTED_INIT_SOURCES) $(HOST_SOURCES) $(LIB_SOURCES)) $(RELINK)
	$(Q)$(HOSTED_LINK) $(call objects,host,$(NESTED_INIT_SOURCES)) -Wl,--start-lib \
		$(call objects,host,$(filter-out host/main.c,$(HOST_SOURCES)) $(LIB_SOURCES)) -Wl,--end-lib \
		-Wl,--as-needed $(HOST_LIBS) -o $@
	$(note_inputs)

SHIPPED += $(BUILD)/barepmu-nested-init.elf
first-run: $(BUILD)/barepmu-nested-init.elf
