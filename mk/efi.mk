# The UEFI application: a loader round the x86-64 kernel.

LLD_LINK ?= $(LLD) -flavor link
EFI_BINDING := $(firstword $(wildcard $(HEADER_FOLDERS:=/efi/x86_64/efibind.h)))
EFI_HEADERS := $(EFI_BINDING:/x86_64/efibind.h=)

efi_FLAGS := $(FREESTANDING_FLAGS) --target=x86_64-unknown-windows-gnu -g0 -mno-red-zone -mgeneral-regs-only \
	-mno-stack-arg-probe -fshort-wchar -DGNU_EFI_USE_MS_ABI $(EFI_HEADERS:%=-isystem%) $(EFI_HEADERS:%=-isystem%/x86_64) \
	$(HEADER_FOLDERS:%=-idirafter%/multiboot) -I$(BUILD)
EFI_SOURCES := $(call sources,boot/efi) lib/format.c lib/text.c lib/script/source.c lib/freestanding/memory.c
AWKWARD_SOURCES := $(call sources,tests/efi)

$(eval $(call flavour,efi,$(filter-out lib/%,$(EFI_SOURCES)) $(AWKWARD_SOURCES)))
# The linters see lib/ in another flavour, but its objects here depend on their headers all the same.
-include $(patsubst %,$(BUILD)/obj/efi/%.d,$(filter lib/%,$(EFI_SOURCES)))

$(BUILD)/obj/efi/boot/efi/enter.S.o: $(BUILD)/barepmu-x86_64.bin

link_efi = $(Q)$(LLD_LINK) /subsystem:efi_application /entry:$1 /nodefaultlib /timestamp:0 /nxcompat /dynamicbase \
	/out:$@ $(filter %.o,$^) && tools/check-efi $@

$(BUILD)/barepmu-x86_64.efi: $(call objects,efi,$(EFI_SOURCES)) tools/check-efi $(RELINK)
	$(call link_efi,efi_main)
	$(call note_inputs,barepmu-x86_64.elf)

# The same behind a layer that makes the firmware awkward.
$(BUILD)/awkward-firmware.efi: $(call objects,efi,$(EFI_SOURCES) $(AWKWARD_SOURCES)) $(RELINK)
	$(call link_efi,awkward_main)

# A distribution's GNU-EFI has the headers of its own architecture only.
ifneq ($(EFI_BINDING)$(filter x86_64,$(HOST_ARCH)),)
SHIPPED += $(BUILD)/barepmu-x86_64.efi
test-programs: $(BUILD)/awkward-firmware.efi
else
TIDY_STAMPS := $(filter-out $(BUILD)/obj/efi/%,$(TIDY_STAMPS))
.PHONY: efi-left-out
all: efi-left-out
efi-left-out:
	@echo "barepmu-x86_64.efi is left out: this $(HOST_ARCH) host lacks GNU-EFI's efi/x86_64/efibind.h" >&2
endif

UNIT_SOURCES_platform := kernel/firmware/ranges.c kernel/x86/sleep_state.c
