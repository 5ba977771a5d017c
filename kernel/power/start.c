/* Brings up the boot thread, the only one that runs. */
#include "kernel/boot_info.h"
#include "kernel/guard.h"
#include "kernel/options.h"
#include "kernel/power/firmware.h"
#include "kernel/power/memory.h"
#include "kernel/power/trap.h"
#include "kernel/time.h"
#include "lib/arch.h"
#include "lib/format.h"
#include "lib/text.h"

/* Every processor since POWER6 has this time base. */
#define USUAL_TIMEBASE_HZ 512000000

OPTION("console", "N", "The OPAL terminal, or the unit address of a partition's virtual terminal");

static const char *hypervisor_name(void)
{
	if (text_equal(firmware.hypervisor, "linux,kvm"))
		return "KVM";
	if (firmware.hypervisor[0])
		return firmware.hypervisor;
	if (text_matches(firmware.model, "*emulated by qemu*"))
		return "QEMU";
	return cpu_is_hypervisor() ? "" : "PowerVM";
}

static void read_identity(void)
{
	u64 pvr = mfspr(SPR_PVR);

	machine.arch = arch_compiled_for()->name;
	machine.model = (unsigned)bit_field(pvr, 31, 16);
	machine.stepping = (unsigned)bit_field(pvr, 15, 0);
	format(machine.vendor, sizeof(machine.vendor), "IBM");
	format(machine.hypervisor, sizeof(machine.hypervisor), "%s", hypervisor_name());
	machine.environment = machine.hypervisor[0] ? "virtual" : "hardware";
	if (text_equal(machine.hypervisor, "barepmu-sim"))
		machine.environment = "simulated";
	machine_describe("cpu", "PVR %#010llx in %s", pvr, firmware.model);
	machine_describe("cpu-id", "%#010llx", pvr);
	machine_describe("platform", "%s", platform->name);
	if (firmware.logical_pvr && firmware.logical_pvr != pvr)
		machine_describe("logical-pvr", "%#010x", firmware.logical_pvr);
}

void kernel_start(void)
{
	u32 date[7] = {0};

	platform = firmware.opal_entry ? &platform_powernv : &platform_pseries;
	ticks_per_second = firmware.timebase_hz ? firmware.timebase_hz : USUAL_TIMEBASE_HZ;
	msr_write((msr_read() & ~(u64)(MSR_EE | MSR_PMM)) | MSR_RI);
	vectors_install();
	options_parse(boot_info.command_line);
	firmware.terminal = option_number("console", firmware.terminal, 0, ~0U);
	read_identity();
	platform->start();
	platform->read_date(date);
	machine_set_date(date);
	alarm_stop();
	user_mode_start();
	if (user_mode_obstacle())
		machine_note("%s", user_mode_obstacle());
}
