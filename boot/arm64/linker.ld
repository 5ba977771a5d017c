/* The arm64 image. Each loader picks its own address, so it relocates itself. The file is laid out as memory is. */
ENTRY(boot_entry)

PHDRS
{
	image PT_LOAD;
}

SECTIONS
{
	. = 0;
	.text : { image_start = .; KEEP(*(.head)) *(.text .text.*) } :image
	.note.gnu.build-id : { build_id_note = .; *(.note.gnu.build-id) }
	.rodata : { *(.rodata .rodata.*) }
	.rela.dyn : ALIGN(8) { relocations_start = .; *(.rela.dyn) relocations_end = .; }
	/* What lies before this is mapped read-only. */
	.data : ALIGN(4K) { image_data = .; *(.data .data.*) }
	.got : { *(.got) }
	.bss : ALIGN(4K) { bss_start = .; *(.bss .bss.*) *(COMMON) . = ALIGN(4K); image_end = .; }
	image_size = ABSOLUTE(image_end - image_start);

	/* Only the host reads this, so it is not loaded. */
	catalog 0 (INFO) : { *(catalog) }
	/DISCARD/ : { *(.eh_frame .note.* .comment) }
}
