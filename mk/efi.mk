# The UEFI applications: a loader round the x86-64 kernel, and the same round the arm64 one.

LLD_LINK ?= $(LLD) -flavor link
EFI_BINDING := $(firstword $(wildcard $(HEADER_FOLDERS:=/efi/x86_64/efibind.h)))
EFI_HEADERS := $(EFI_BINDING:/x86_64/efibind.h=)

LOADER_FLAGS := $(FREESTANDING_FLAGS) -g0 -mgeneral-regs-only -mno-stack-arg-probe -fshort-wchar -I$(BUILD)
LOADER_SOURCES := $(call sources,boot/efi) lib/format.c lib/text.c lib/script/source.c lib/freestanding/memory.c

efi_FLAGS := $(LOADER_FLAGS) --target=x86_64-unknown-windows-gnu -mno-red-zone -DGNU_EFI_USE_MS_ABI \
	$(EFI_HEADERS:%=-isystem%) $(EFI_HEADERS:%=-isystem%/x86_64) $(HEADER_FOLDERS:%=-idirafter%/multiboot)
EFI_SOURCES := $(LOADER_SOURCES) $(call sources,boot/efi/x86_64)
AWKWARD_SOURCES := $(call sources,tests/efi)

$(eval $(call flavour,efi,$(EFI_SOURCES) $(AWKWARD_SOURCES)))

$(BUILD)/obj/efi/boot/efi/x86_64/enter.S.o: $(BUILD)/barepmu-x86_64.bin

link_efi = $(Q)$(LLD_LINK) /subsystem:efi_application /entry:$1 /nodefaultlib /timestamp:0 /nxcompat /dynamicbase \
	/out:$@ $(filter %.o,$^) && tools/check-efi $@

$(BUILD)/barepmu-x86_64.efi: $(call objects,efi,$(EFI_SOURCES)) tools/check-efi $(RELINK)
	$(call link_efi,efi_main)
	$(call note_inputs,barepmu-x86_64.elf)

# The same behind a layer that makes the firmware awkward.
$(BUILD)/awkward-firmware.efi: $(call objects,efi,$(EFI_SOURCES) $(AWKWARD_SOURCES)) $(RELINK)
	$(call link_efi,awkward_main)

# $(call leave_out,ARCH,FLAVOUR,BINDING): a distribution's GNU-EFI has the headers of its own architecture only.
define leave_out
TIDY_STAMPS := $$(filter-out $(BUILD)/obj/$2/%,$$(TIDY_STAMPS))
.PHONY: $2-left-out
all: $2-left-out
$2-left-out:
	@echo "barepmu-$1.efi is left out: this $(HOST_ARCH) host lacks GNU-EFI's efi/$3/efibind.h" >&2
endef

ifneq ($(EFI_BINDING)$(filter x86_64,$(HOST_ARCH)),)
SHIPPED += $(BUILD)/barepmu-x86_64.efi
test-programs: $(BUILD)/awkward-firmware.efi
else
$(eval $(call leave_out,x86_64,efi,x86_64))
endif

# A binding is little more than the integer types, so x86-64's serves for arm64 where that is all that the host has.
# Newer headers look for it in a folder of the architecture's name.
ARM64_BINDING := $(firstword $(wildcard $(HEADER_FOLDERS:=/efi/aarch64/efibind.h)) $(EFI_BINDING))
ARM64_BINDING_LINK := $(BUILD)/include/aarch64

efi-arm64_FLAGS := $(LOADER_FLAGS) --target=aarch64-unknown-windows-gnu -isystem$(ARM64_BINDING_LINK) \
	$(patsubst %/,-isystem%,$(dir $(ARM64_BINDING:/efibind.h=)))
ARM64_EFI_SOURCES := $(LOADER_SOURCES) $(call sources,boot/efi/arm64) kernel/firmware/ranges.c
$(eval $(call flavour,efi-arm64,$(ARM64_EFI_SOURCES)))

$(ARM64_BINDING_LINK): | $(BUILD)/include/version.h
	$(Q)ln -sfn $(dir $(ARM64_BINDING)) $@

$(call objects,efi-arm64,$(ARM64_EFI_SOURCES)): | $(if $(ARM64_BINDING),$(ARM64_BINDING_LINK))
$(BUILD)/obj/efi-arm64/boot/efi/arm64/enter.S.o: $(BUILD)/barepmu-arm64.img

$(BUILD)/barepmu-arm64.efi: $(call objects,efi-arm64,$(ARM64_EFI_SOURCES)) tools/check-efi $(RELINK)
	$(call link_efi,efi_main)
	$(call note_inputs,barepmu-arm64.elf)

ifneq ($(ARM64_BINDING)$(filter x86_64 aarch64,$(HOST_ARCH)),)
SHIPPED += $(BUILD)/barepmu-arm64.efi
else
$(eval $(call leave_out,arm64,efi-arm64,aarch64))
endif

UNIT_SOURCES_platform := kernel/firmware/ranges.c kernel/x86/sleep_state.c
