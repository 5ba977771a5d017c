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
		/* Every exit. */
		*(.text.switch .text.run_guest .text.world_run .text.cross* .text.host_after_exit .text.host_timer_prepare)
		*(.text.sim_clock .text.sim_needs)
		*(.text.shortcut_* .text.schedule_next .text.vcpu_load .text.account_run .text.account_work .text.sim_run .text.take_step .text.add_to_counter)
		*(.text.sim_budget .text.events_collect .text.sim_take_signals .text.lapic_run_timer)
		*(.text.events_inject .text.host_pic_asking .text.lapic_next_vector)
		/* An access to the PMU. */
		*(.text.handle_rdpmc .text.complete_instruction .text.skip_instruction .text.sim_rdpmc .text.sim_??msr)
		*(.text.access_msr* .text.perform* .text.choose_counter .text.retire_trapped .text.memset .text.handle_msr)
		*(.text.reprogram .text.decode_select .text.find_event .text.sim_set_ring)
		*/intel.c.o(.text.before .text.program)
		*/amd.c.o(.text.before .text.program)
		*(.text.memcpy .text.sim_kernel_may_write .text.take .text.inject_waiting .text.nested_intercepts)
		/* Several CPUs. */
		*(.text.schedule_budget .text.schedule_wants_pauses)
		/* A look at the guest's code. */
		*(.text.reach_access .text.countdown_run .text.instruction_bytes .text.guest_physical .text.in_64_bit_code .text.memory_map_root)
		*(.text.ring_ahead .text.copy_linear .text.fetch_* .text.instruction_decode .text.move_decode .text.msr_map_traps)
		*(.text.handle_nested_fault .text.lapic_read .text.sim_apic_*)
		*(.text.*)
	} :image
	catalog : { KEEP(*(catalog)) }
	.rela.dyn : { relocations = .; *(.rela.dyn) relocations_end = .; }

	/* QEMU makes writes to a page that holds code very slow. */
	.busy : ALIGN(4096) {
		/* The stack's top shares a page with the variables. */
		. += 32K + 0x500;
		stack_top = .;
		*(.got .data.current* .data.pic* .data.rel.ro.*_layer)
		*(.rodata.cst* .rodata.str4.* .rodata.common_events) */intel.c.o(.rodata.events)
		*(.bss.crossing .bss.plugin_page .bss.world_costs .bss.mirror_paging_modes.* .bss.timer* .bss.pic*)
		*(.bss.host_timer_prepare.* .bss.withheld* .bss.statistics .bss.loaded* .bss.machine* .bss.qemu_habits)
		*(.bss.turn_start* .bss.last_run_was_short .bss.short_runs .bss.cpus*)
	}
	.rodata : { *(.rodata .rodata.*) }
	.data : { *(.data .data.*) }
	.bss : ALIGN(4096) { bss_start = .; *(.bss .bss.*) *(COMMON) . = ALIGN(4096); }
	image_end = .;

	ASSERT(image_end - image_start <= hypervisor_max_size, "the hypervisor has outgrown its large page")
	/DISCARD/ : { *(.comment .note .note.* .eh_frame .dynamic .dynsym .dynstr .hash .gnu.hash) }
}
