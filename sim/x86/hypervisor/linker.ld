/*
 * The file's layout equals the memory's, as the multiboot header's address fields require. boot.S relocates it.
 *
 * Each exit empties QEMU's TLB, and every page that is then touched costs a walk. So the functions and variables that
 * most exits use are named here, to share a few pages. A name that is missing or out of date costs only time.
 */
ENTRY(start)

PHDRS { image PT_LOAD; }

SECTIONS {
	. = 0;
	.text : {
		image_start = .;
		KEEP(*(.multiboot))
		*(.text)
		. = ALIGN(4096);
		*(.text.switch .text.run_guest .text.world_run .text.cross* .text.host_after_exit .text.host_timer_prepare)
		*(.text.host_pic_asking .text.account_run .text.shortcut_run .text.schedule_next .text.schedule_budget)
		*(.text.schedule_wants_pauses .text.vcpu_load .text.vcpu_time .text.vcpu_set_ring .text.nested_intercepts)
		*(.text.events_* .text.lapic_run_timer .text.lapic_next_vector)
		*(.text.sim_run .text.sim_budget .text.sim_clock .text.sim_needs .text.sim_take_signals)
		*(.text.take_step .text.add_to_counter .text.retire_trapped .text.memset .text.memcpy)
		*(.text.handle_rdpmc .text.handle_msr .text.complete_instruction .text.skip_instruction)
		*(.text.sim_rdpmc .text.sim_??msr .text.access_msr* .text.perform* .text.choose_counter)
		*(.text.reprogram .text.decode_select .text.find_event)
		*/intel.c.o(.text.before .text.program)
		*/amd.c.o(.text.before .text.program)
		*(.text.*)
	} :image
	.rodata : { *(.rodata .rodata.*) }
	catalog : { KEEP(*(catalog)) }
	.rela.dyn : { relocations = .; *(.rela.dyn) relocations_end = .; }

	/* QEMU makes writes to a page that holds code very slow. */
	.busy : ALIGN(4096) {
		*(.data.current* .data.pic* .data.rel.ro.*_layer)
		*(.bss.crossing .bss.plugin_page .bss.world_costs .bss.mirror_paging_modes.* .bss.timer* .bss.pic*)
		*(.bss.host_timer_prepare.* .bss.withheld* .bss.statistics .bss.loaded* .bss.machine* .bss.qemu_habits)
		*(.bss.turn_start* .bss.cpus*)
	}
	.data : { *(.data .data.* .got) }
	.bss : ALIGN(4096) { bss_start = .; *(.bss .bss.*) *(COMMON) . = ALIGN(4096); }
	image_end = .;

	ASSERT(image_end - image_start <= hypervisor_max_size, "the hypervisor has outgrown its large page")
	/DISCARD/ : { *(.comment .note .note.* .eh_frame .dynamic .dynsym .dynstr .hash .gnu.hash) }
}
