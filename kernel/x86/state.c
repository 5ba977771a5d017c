#include "kernel/state.h"

#include "kernel/cpu.h"
#include "kernel/machine.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/machine_check.h"
#include "kernel/x86/pit.h"
#include "kernel/x86/tables.h"

#define IA32_TIME_STAMP_COUNTER 0x10
#define EFLAGS_IF 0x200UL

static struct {
	unsigned cpu;
	unsigned long flags, cr0, cr4, dr7;
} saved;

void cpu_state_save(void)
{
	saved.cpu = cpu_index();
	saved.cr0 = cr0_read();
	saved.cr4 = cr4_read();
	__asm__ volatile("pushf; pop %0; mov %%dr7, %1" : "=r"(saved.flags), "=r"(saved.dr7));
	apic_save();
}

const char *cpu_state_restore(void)
{
	__asm__ volatile("push %0; popf; mov %1, %%dr7" : : "r"(saved.flags & ~EFLAGS_IF), "r"(saved.dr7) : "cc");
	tables_reload(saved.cpu);
	cr4_write(saved.cr4);
	cr0_write(saved.cr0);
	pic_mask_all();
	if (!apic_restore())
		machine_spoil("the local APIC does not go back to its mode");
	return machine_check_seen();
}

bool register_holds_setting(u32 number)
{
	return number != IA32_TIME_STAMP_COUNTER && number != IA32_APIC_BASE && number - apic_msr(0) >= 0x100;
}
