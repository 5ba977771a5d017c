/* Brings up the boot CPU. */
#include "kernel/boot_info.h"
#include "kernel/options.h"
#include "kernel/x86/acpi.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/hpet.h"
#include "kernel/x86/machine_check.h"
#include "kernel/x86/memory.h"
#include "kernel/x86/paging.h"
#include "kernel/x86/pit.h"
#include "kernel/x86/platform.h"
#include "kernel/x86/ramoops.h"
#include "kernel/x86/screen.h"
#include "kernel/x86/tables.h"

void kernel_start(void)
{
	static struct cpu_area area;

	tables_build();
	tables_load(0, &area);
	pic_mask_all();
	options_parse(boot_info.command_line);
	memory_start();
	ramoops_start();
	acpi_start();
	hpet_find();
	console_start();
	screen_start();
	identity_read();
	cpuid_unlock();
	smbios_describe(firmware_smbios());
	tsc_calibrate();
	apic_start();
	paging_start();
	tables_guard_stacks(&area);
	machine_check_enable();
	alarm_describe();
}
