# The arm64 kernel: an ELF file, for its symbols and its catalog, and the Image that is booted.

# Until the MMU is on, memory takes no unaligned access.
arm64_FLAGS := $(filter-out -fno-pic,$(KERNEL_FLAGS)) --target=aarch64-unknown-none-elf -mgeneral-regs-only \
	-mstrict-align -fomit-frame-pointer -fpie -fdirect-access-external-data -fvisibility=hidden -Ikernel/arm64
arm64_SOURCES := $(filter-out kernel/jump.c,$(call kernel_sources,firmware serial tree arm64))
ARM64_LINK := $(LLD) -T boot/arm64/linker.ld -pie --no-dynamic-linker -z notext -z norelro -z max-page-size=4096 \
	--build-id=fast

$(eval $(call flavour,arm64,$(arm64_SOURCES)))

$(BUILD)/barepmu-arm64.elf: $(call objects,arm64,$(arm64_SOURCES)) boot/arm64/linker.ld $(RELINK)
	$(Q)$(ARM64_LINK) $(filter %.o,$^) -o $@
	$(note_inputs)

$(BUILD)/barepmu-arm64.img: $(BUILD)/barepmu-arm64.elf
	$(Q)$(OBJCOPY) -O binary $< $@
	$(call note_inputs,barepmu-arm64.elf)

SHIPPED += $(BUILD)/barepmu-arm64.img

# The kernel again, with experiments that slip, hang and storm, to test the runner.
ARM64_ABORT_SOURCES := tests/kernel/slips.c $(call sources,tests/kernel/arm64)
$(eval $(call flavour_more,arm64,$(ARM64_ABORT_SOURCES)))
$(BUILD)/aborts-arm64.img: $(call objects,arm64,$(arm64_SOURCES) $(ARM64_ABORT_SOURCES)) boot/arm64/linker.ld $(RELINK)
	$(Q)$(ARM64_LINK) --oformat=binary $(filter %.o,$^) -o $@

test-programs: $(BUILD)/aborts-arm64.img
