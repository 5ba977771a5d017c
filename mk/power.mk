# The POWER images: the kernel, and the same objects linked with the simulator.

# Big-endian defaults to ELFv1, which links without a word and does not boot.
ppc64_FLAGS := $(filter-out -fno-pic,$(KERNEL_FLAGS)) --target=powerpc64-unknown-none-elf -mabi=elfv2 \
	-mcpu=pwr4 -mno-altivec -mno-vsx -msoft-float -fpie -fvisibility=hidden -Ikernel/power $(STACK_PROBES)
ppc64_SOURCES := $(call kernel_sources,power tree)
POWER_MODEL_SOURCES := $(call sources,sim sim/power)
POWER_SIM_SOURCES := $(POWER_MODEL_SOURCES) $(call sources,sim/power/attach) lib/sim_settings.c
POWER_LINK := $(LLD) -T boot/power/linker.ld -pie --no-dynamic-linker -z notext -z norelro --build-id=fast

$(eval $(call flavour,ppc64,$(ppc64_SOURCES) $(POWER_SIM_SOURCES)))

$(BUILD)/barepmu-ppc64.elf: $(call objects,ppc64,$(ppc64_SOURCES)) boot/power/linker.ld $(RELINK)
	$(Q)$(POWER_LINK) $(filter %.o,$^) -o $@
	$(note_inputs)

# These four are all that the simulator replaces: see sim/power/attach/attach.c.
$(BUILD)/barepmu-sim-ppc64.elf: $(call objects,ppc64,$(ppc64_SOURCES) $(POWER_SIM_SOURCES)) boot/power/linker.ld \
		$(RELINK)
	$(Q)$(POWER_LINK) --wrap=tree_property --wrap=vectors_install --wrap=code_sync --wrap=hypercall \
		$(filter %.o,$^) -o $@
	$(note_inputs)

SHIPPED += $(BUILD)/barepmu-sim-ppc64.elf

# The kernel again, with experiments that slip, to test the runner.
$(eval $(call flavour_more,ppc64,tests/kernel/slips.c))
$(BUILD)/aborts-ppc64.elf: $(call objects,ppc64,$(ppc64_SOURCES) tests/kernel/slips.c) boot/power/linker.ld $(RELINK)
	$(Q)$(POWER_LINK) $(filter %.o,$^) -o $@

test-programs: $(BUILD)/aborts-ppc64.elf

UNIT_SOURCES_power := $(POWER_MODEL_SOURCES) boot/tree/flat_tree.c pmu/counter_math.c pmu/power/delta_rules.c

# These enter the kernel as kexec does from petitboot, and as GRUB does.
POWER_LOADERS := kexec grub
$(POWER_LOADERS:%=$(BUILD)/obj/ppc64/tests/power/%.S.o): $(BUILD)/barepmu-ppc64.elf
$(BUILD)/obj/ppc64/tests/power/%.S.o: private ppc64_FLAGS += -I$(BUILD)
$(POWER_LOADERS:%=$(BUILD)/%-ppc64.elf): $(BUILD)/%-ppc64.elf: $(BUILD)/obj/ppc64/tests/power/%.S.o $(RELINK)
	$(Q)$(LLD) --build-id=none -e $* --omagic --image-base=0 -Ttext=0 $< -o $@

test-programs: $(POWER_LOADERS:%=$(BUILD)/%-ppc64.elf)
