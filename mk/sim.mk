# The x86 simulator: the hypervisor with the models inside it, and the plugin that QEMU loads.

hypervisor_FLAGS := $(FREESTANDING_FLAGS) --target=x86_64-unknown-none-elf -mno-red-zone -mgeneral-regs-only \
	-fpie -ffunction-sections -fdata-sections -fno-jump-tables -fno-unroll-loops $(HEADER_FOLDERS:%=-idirafter%)
HYPERVISOR_SOURCES := $(call sources,sim/x86/hypervisor sim/x86/hypervisor/load sim/x86/hypervisor/vmx) $(MODEL_SOURCES) \
	sim/x86/plugin/instruction.c lib/format.c lib/text.c lib/sim_settings.c lib/sim_dump.c $(FREESTANDING_SOURCES)
plugin_FLAGS := $(HOSTED_FLAGS) -fPIC -fvisibility=hidden
PLUGIN_SOURCES := $(call sources,sim/plugin sim/x86/plugin)

$(eval $(call flavour,hypervisor,$(HYPERVISOR_SOURCES)))
$(eval $(call flavour,plugin,$(PLUGIN_SOURCES)))

LINK_HYPERVISOR = $(LLD) -pie -z norelro -T sim/x86/hypervisor/linker.ld $(call objects,hypervisor,$(HYPERVISOR_SOURCES))

$(BUILD)/barepmu-sim-x86.elf: sim/x86/hypervisor/linker.ld $(call objects,hypervisor,$(HYPERVISOR_SOURCES)) $(RELINK)
	$(Q)$(LINK_HYPERVISOR) -o $@
	$(note_inputs)

$(BUILD)/barepmu-sim-plugin.so: $(call objects,plugin,$(PLUGIN_SOURCES)) $(RELINK)
	$(Q)$(HOSTED_LINK) -shared $(LDFLAGS) $(filter %.o,$^) -o $@
	$(note_inputs)

SHIPPED += $(BUILD)/barepmu-sim-x86.elf $(BUILD)/barepmu-sim-plugin.so
first-run: $(BUILD)/barepmu-sim-x86.elf $(BUILD)/barepmu-sim-plugin.so

# The guest of tests/simulator.bats.
guest_FLAGS := $(FREESTANDING_FLAGS) --target=i386-unknown-none-elf -march=i686 -mgeneral-regs-only \
	-ffunction-sections $(HEADER_FOLDERS:%=-idirafter%)
GUEST_SOURCES := $(call sources,tests/guest) kernel/x86/32/divide.c lib/format.c lib/text.c $(FREESTANDING_SOURCES)

$(eval $(call flavour,guest,$(GUEST_SOURCES)))

$(BUILD)/tests/guest.elf: tests/guest/linker.ld $(call objects,guest,$(GUEST_SOURCES)) $(RELINK)
	@mkdir -p $(@D)
	$(Q)$(LLD) -T $< $(filter %.o,$^) -o $@

test-programs: $(BUILD)/tests/guest.elf

# What Debian's Linux runs in tests/witness.bash. It uses this machine's perf, and so its architecture.
witness_FLAGS := $(HOSTED_FLAGS)

$(eval $(call flavour,witness,$(call sources,tests/witness)))

$(BUILD)/tests/witness/init: $(call objects,witness,tests/witness/init.c) $(RELINK)
	@mkdir -p $(@D)
	$(Q)$(HOSTED_LINK) $(filter %.o,$^) -o $@

WITNESS_WORKLOADS := $(addprefix $(BUILD)/tests/witness/,workload calls)

$(WITNESS_WORKLOADS): $(BUILD)/tests/witness/%: $(call objects,witness,tests/witness/%.S) $(RELINK)
	@mkdir -p $(@D)
	$(Q)$(LLD) $< -o $@

ifeq ($(HOST_ARCH),x86_64)
test-programs: $(BUILD)/tests/witness/init $(WITNESS_WORKLOADS)
endif

UNIT_SOURCES_hypervisor := sim/x86/plugin/instruction.c sim/x86/hypervisor/move.c sim/x86/hypervisor/vmx/operands.c \
	sim/x86/hypervisor/vmx/fields.c
