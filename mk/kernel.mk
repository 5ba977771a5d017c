# The x86 kernel images.

# `barepmu list`, and a run within each group, follow the link order. The experiments that count misses are kept
# together, since the simulator translates all code again whenever such an event comes into use or goes out of it.
LISTED_LAST := experiments/count_events% experiments/x86/count_selector_bits% experiments/smp% experiments/watchdog% \
	experiments/x86/watchdog%
in_list_order = $(filter-out $(LISTED_LAST),$1) $(filter $(LISTED_LAST),$1)

# $(call kernel_sources,FOLDERS): what is portable, and what lies in these subfolders of each part.
KERNEL_PARTS := boot kernel pmu harness harness/explore harness/script experiments
kernel_folders = $(KERNEL_PARTS) $(foreach folder,$1,$(addsuffix /$(folder),$(KERNEL_PARTS)))
kernel_sources = $(call in_list_order,$(call sources,$(call kernel_folders,$1))) \
	$(filter-out lib/sim_%.c,$(LIB_SOURCES)) $(FREESTANDING_SOURCES)

# Each architecture's, for the programs of the host that read them all.
ERRATA_TABLES := $(sort $(wildcard harness/*/errata.c))

# $(eval $(call kernel_image,NAME,FLAVOUR,SOURCES,LINKER-SCRIPT)) links $(BUILD)/NAME.elf. -O2 shares the ends of strings.
define kernel_image
$(BUILD)/$1.elf: $(call objects,$2,$3) $4 $(RELINK)
	$(Q)$(LLD) -T $4 -O2 --build-id=fast $$(filter %.o,$$^) -o $$@
	$$(note_inputs)
endef

# Nearly all of a kernel runs once, so it is built for size.
KERNEL_FLAGS := $(FREESTANDING_FLAGS) -Os
# A large frame touches each of its pages, so that it cannot reach past the stack's guard.
STACK_PROBES := -Xclang -fstack-clash-protection
X86_FLAGS := $(KERNEL_FLAGS) $(STACK_PROBES) -mgeneral-regs-only -fomit-frame-pointer -Ikernel/x86 \
	$(HEADER_FOLDERS:%=-idirafter%/multiboot)
x86_64_FLAGS := $(X86_FLAGS) --target=x86_64-unknown-none-elf -mno-red-zone -Ikernel/x86/64 -Oz
x86_64_SOURCES := $(call kernel_sources,firmware serial x86 x86/64)
# Not i686: a Pentium has no CMOV.
i586_FLAGS := $(X86_FLAGS) --target=i386-unknown-none-elf -march=i586 -Ikernel/x86/32
i586_SOURCES := $(call kernel_sources,firmware serial x86 x86/32)

$(foreach arch,x86_64 i586, \
	$(eval $(call flavour,$(arch),$($(arch)_SOURCES))) \
	$(eval $(call kernel_image,barepmu-$(arch),$(arch),$($(arch)_SOURCES),linker.ld)))

# -Oz saves bytes with more instructions, so it is not for what runs in an interrupt, round a window or under a clock.
TIMED := alarm apic cost_handler counter counter64 guard measure memory msr pmi pmu register sampler tables timer \
	trap tsc virtual_tasks window workload
TIMED_OBJECTS := $(call objects,x86_64,$(filter $(TIMED:%=\%/%.c),$(x86_64_SOURCES)))
$(TIMED_OBJECTS): private x86_64_FLAGS += -Os

# Every row of lib/arch.c ships its image, so a row that has no rules stops the build.
ARCHITECTURES := $(shell grep -o 'ARCH."[^"]*' lib/arch.c | cut -d'"' -f2)
SHIPPED += $(ARCHITECTURES:%=$(BUILD)/barepmu-%.elf)
first-run: $(BUILD)/barepmu-$(firstword $(ARCHITECTURES)).elf

OBJCOPY ?= llvm-objcopy

$(BUILD)/barepmu-x86_64.bin: $(BUILD)/barepmu-x86_64.elf
	$(Q)$(OBJCOPY) -O binary $< $@

# In Linux's boot protocol: the setup sectors, then the flat kernel, in whole paragraphs as the header counts it.
$(BUILD)/barepmu-x86_64.bzimage: $(BUILD)/barepmu-x86_64.elf $(BUILD)/barepmu-x86_64.bin
	$(Q)$(OBJCOPY) --dump-section .setup=$@ $< $(BUILD)/obj/unused.elf && cat $(word 2,$^) >>$@ && truncate -s %16 $@
	$(call note_inputs,barepmu-x86_64.elf)

SHIPPED += $(BUILD)/barepmu-x86_64.bzimage

# The images again, with experiments that fault, hang and storm, to test the runner.
ABORT_SOURCES := $(call sources,tests/kernel)
$(foreach arch,x86_64 i586, \
	$(eval $(call flavour_more,$(arch),$(ABORT_SOURCES))) \
	$(eval $(call kernel_image,aborts-$(arch),$(arch),$($(arch)_SOURCES) $(ABORT_SOURCES),linker.ld)))

test-programs: $(BUILD)/aborts-x86_64.elf $(BUILD)/aborts-i586.elf
