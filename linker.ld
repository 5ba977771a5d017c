/*
 * The x86 images. Loaders take them by the multiboot header's address fields, since QEMU refuses a 64-bit ELF file,
 * so the file must be laid out as memory is: one segment. Registries, being read-only, fall in before .data.
 */
ENTRY(boot_entry)

PHDRS
{
	image PT_LOAD;
	notes PT_NOTE;
}

SECTIONS
{
	. = 1M;
	image_start = .;
	.text : {
		KEEP(*(.entry)) KEEP(*(.multiboot))
		/* What runs round each window and in each interrupt shares a few pages, and so few entries of the TLB. */
		. = ALIGN(4K);
		*/msr.c.o(.text) */kernel/register.c.o(.text) */window.c.o(.text) */stubs.S.o(.text) */tables.c.o(.text)
		*/workload.c.o(.text) */loops.S.o(.text) */pmu/counter.c.o(.text) */pmu/pmu.c.o(.text) */tsc.c.o(.text)
		*/sampler.c.o(.text) */trap.c.o(.text) */pmi.c.o(.text) */guard.c.o(.text) */apic.c.o(.text)
		*/alarm.c.o(.text)
		*(.text .text.*)
	} :image
	.note.Xen : { *(.note.Xen) } :image :notes
	.note.gnu.build-id : { build_id_note = .; *(.note.gnu.build-id) } :image :notes
	.rodata : { *(.rodata .rodata.*) } :image
	/* Data that shares a page with code makes every store look like self-modifying code. */
	.data : ALIGN(4K) { image_data = .; *(.data .data.*) }
	/* What each interrupt touches comes first, so that it shares a page table with the code. */
	.bss : ALIGN(4K) { *(.kept) image_bss = .; */kernel/*.o(.bss) */pmu/*.o(.bss) *(.bss .bss.*) *(COMMON) }
	image_end = .;
	image_load_end = ADDR(.data) + SIZEOF(.data);

	/* For Linux's setup header. */
	image_size = ABSOLUTE(image_end - image_start);
	image_paragraphs = ABSOLUTE((image_load_end - image_start + 15) / 16);
	.setup 0 (INFO) : { *(.setup) }
	/* Only the host reads this, so it is not loaded. */
	catalog 0 (INFO) : { *(catalog) }

	ASSERT(image_end <= 8M, "the image has grown into memory that OVMF keeps for itself")
	/DISCARD/ : { *(.eh_frame .note.* .comment) }
}
