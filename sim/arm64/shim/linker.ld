/* entry.S defines the three addresses. QEMU makes writes to a page that holds code very slow, so data has its own. */
ENTRY(start)

PHDRS { image PT_LOAD; }

SECTIONS {
	.probes shim_probes : { KEEP(*(.probes)) } :image
	.text shim_code : { *(.text .text.*) }
	.rodata : { *(.rodata .rodata.*) }
	catalog : { KEEP(*(catalog)) }
	.data : ALIGN(4096) { *(.data .data.* .got) }
	.bss : { *(.bss .bss.*) *(COMMON) }

	ASSERT(. <= shim_end, "the shim has outgrown its large page")
	/DISCARD/ : { *(.comment .note .note.* .eh_frame) }
}
