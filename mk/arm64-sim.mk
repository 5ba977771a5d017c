# The Arm simulator: the shim with the model inside it, and the plugin that QEMU loads.

# The shim runs with its MMU off, where an access must be aligned.
shim_FLAGS := $(FREESTANDING_FLAGS) --target=aarch64-unknown-none-elf -mgeneral-regs-only -mstrict-align \
	-fomit-frame-pointer -fno-jump-tables
ARM_MODEL_SOURCES := $(call sources,sim sim/arm64)
SHIM_SOURCES := $(call sources,sim/arm64/shim) $(ARM_MODEL_SOURCES) lib/format.c lib/text.c lib/sim_settings.c \
	$(FREESTANDING_SOURCES)
ARM_PLUGIN_SOURCES := $(call sources,sim/arm64/plugin) lib/text.c

$(eval $(call flavour,shim,$(SHIM_SOURCES)))
$(eval $(call flavour_more,plugin,$(ARM_PLUGIN_SOURCES)))

$(BUILD)/barepmu-sim-arm64.elf: sim/arm64/shim/linker.ld $(call objects,shim,$(SHIM_SOURCES)) $(RELINK)
	$(Q)$(LLD) -T $< --nmagic $(filter %.o,$^) -o $@
	$(note_inputs)

$(BUILD)/barepmu-sim-arm64-plugin.so: $(call objects,plugin,$(ARM_PLUGIN_SOURCES) $(call sources,sim/plugin)) $(RELINK)
	$(Q)$(HOSTED_LINK) -shared $(LDFLAGS) $(filter %.o,$^) -o $@
	$(note_inputs)

SHIPPED += $(BUILD)/barepmu-sim-arm64.elf $(BUILD)/barepmu-sim-arm64-plugin.so

UNIT_SOURCES_arm64 := $(ARM_MODEL_SOURCES)

# What Debian's Linux counts in tests/soak/arm-witness.bats.
$(eval $(call flavour_more,shim,tests/witness/arm64/workload.S))

$(BUILD)/tests/witness/workload-arm64: $(call objects,shim,tests/witness/arm64/workload.S) $(RELINK)
	@mkdir -p $(@D)
	$(Q)$(LLD) $< -o $@

test-programs: $(BUILD)/tests/witness/workload-arm64
