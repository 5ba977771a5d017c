#include "lib/arch.h"

#include "lib/text.h"

/* mk/kernel.mk finds the names here, and builds and ships an image for each. run.sh builds the first at once. */
#define ARCH(word, clang_arch)                                                                                         \
	.name = (word), .image = "barepmu-" word ".elf", .clang_target = #clang_arch "-unknown-elf",                   \
	.compiled_for = __is_target_arch(clang_arch)
#define X86                                                                                                            \
	.asm_prologue = ".intel_syntax noprefix", .intel_syntax = true, .qemu = "qemu-system-x86_64",                  \
	.qemu_package = "qemu-system-x86", .ending = "reboot", .multiboot = true

const struct arch architectures[] = {
	{ARCH("x86_64", x86_64), .efi_image = "barepmu-x86_64.efi", .efi_boot_file = "BOOTX64.EFI", X86},
	{ARCH("i586", i586), X86},
	{ARCH("ppc64", powerpc64),
	 .asm_prologue =
		 ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31; "
		 ".set r\\n,\\n; .set f\\n,\\n; .set v\\n,\\n; .set vs\\n,\\n; .endr",
	 .qemu = "qemu-system-ppc64", .qemu_package = "qemu-system-ppc", .ending = "poweroff"},
	{ARCH("arm64", aarch64), .boot_image = "barepmu-arm64.img", .efi_image = "barepmu-arm64.efi",
	 .efi_boot_file = "BOOTAA64.EFI", .asm_prologue = ".arch armv8.5-a", .qemu = "qemu-system-aarch64",
	 .qemu_package = "qemu-system-arm", .ending = "poweroff"},
	{0},
};

const struct arch *arch_find(const char *name)
{
	for (const struct arch *arch = architectures; arch->name; arch++)
		if (text_equal(arch->name, name))
			return arch;
	return NULL;
}

const struct arch *arch_compiled_for(void)
{
	const struct arch *arch = architectures;

	while (arch->name && !arch->compiled_for)
		arch++;
	return arch;
}

u8 all_arches(void)
{
	return (u8)low_bits(ARRAY_SIZE(architectures) - 1);
}
