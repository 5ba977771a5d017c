/*
 * The POWER images. Each loader picks its own address, so they relocate themselves. skiboot runs the file where it
 * lies, so it must be laid out as memory is: one segment, with the entry as its first byte.
 */
ENTRY(boot_entry)

PHDRS
{
	image PT_LOAD;
}

SECTIONS
{
	. = 0;
	.text : { image_start = .; KEEP(*(.head)) text_start = .; *(.text .text.*) text_end = .; *(.text_unscanned) } :image
	.note.gnu.build-id : { build_id_note = .; *(.note.gnu.build-id) }
	.rodata : { *(.rodata .rodata.*) }
	.rela.dyn : ALIGN(8) { relocations_start = .; *(.rela.dyn) relocations_end = .; }
	/* Data that shares a page with code makes every store look like self-modifying code. */
	.data : ALIGN(4K) { *(.data .data.*) }
	.got : { *(.got .toc) }
	.bss : ALIGN(4K) {
		bss_start = .; *(.bss .bss.*) *(COMMON)
		/* For memory_take(), which clears it: 13 MiB for scripts and their asm(), and the page tables. */
		. = ALIGN(4K); pool_start = .; . += 13M + 576K; image_end = .;
	}

	/* Only the host reads this, so it is not loaded. */
	catalog 0 (INFO) : { *(catalog) }
	/DISCARD/ : { *(.eh_frame .note.* .comment) }
}
