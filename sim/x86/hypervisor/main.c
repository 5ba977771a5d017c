/*
 * A thin SVM hypervisor that runs inside QEMU's emulation and gives its guest the PMU that sim/x86/ models.
 * docs/simulator-internals.md says how it works.
 */
#include "lib/text.h"
#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/exits.h"
#include "sim/x86/hypervisor/host_apic.h"
#include "sim/x86/hypervisor/ioapic.h"
#include "sim/x86/hypervisor/load/load.h"
#include "sim/x86/hypervisor/memory_map.h"
#include "sim/x86/hypervisor/report.h"
#include "sim/x86/hypervisor/self_test.h"

#define PORT_FW_CFG_SELECT 0x510
#define PORT_FW_CFG_DATA 0x511
#define FW_CFG_CPU_COUNT 5

_Noreturn void hypervisor_main(u32 multiboot_info);

/* QEMU's other processors stay parked. They are there so that the firmware's tables list as many as the guest has. */
static unsigned count_cpus(void)
{
	port_write(PORT_FW_CFG_SELECT, 2, FW_CFG_CPU_COUNT);

	unsigned count = port_read(PORT_FW_CFG_DATA, 1);

	count |= port_read(PORT_FW_CFG_DATA, 1) << 8;
	if (count < 1 || count > SIM_MAX_CPUS)
		refuse("the simulator takes 1 to %u CPUs, not %u", SIM_MAX_CPUS, count);
	return count;
}

/* QEMU puts the image's path, which may hold spaces, before the settings; GRUB does not. */
static const char *after_image_name(const char *line)
{
	while (*line) {
		size_t word = text_until(line, ' ');

		if (text_until(line, '=') < word && text_until(line, '/') >= word)
			break;
		line += word + (line[word] != '\0');
	}
	return line;
}

static void set_default(struct sim_settings *settings, enum sim_key key, u64 value)
{
	settings->value[key] = sim_setting(settings, key, value);
	settings->given[key] = true;
}

/* The settings are large, and must leave the stack before the guest runs. */
static APART void create_machine(const struct handover *handover)
{
	struct sim_settings settings = {0};
	char why[300];

	if (!sim_settings_parse_line(&settings, after_image_name(handover->command_line), "", why, sizeof(why)))
		refuse("%s", why);
	/* A hidden TSC drifts from the other clocks, and Linux then gives it up. */
	set_default(&settings, SIM_KEY_HIDE_EXITS, !is_linux(handover->modules));
	if (is_linux(handover->modules))
		set_default(&settings, SIM_KEY_LONG_MODE, 1);

	machine.cpu_count = count_cpus();
	if (!sim_create(&settings, machine.cpu_count, why, sizeof(why)))
		refuse("%s", why);
	machine.apic = sim_apic_at_boot();
	machine.hide_exits = settings.value[SIM_KEY_HIDE_EXITS];
	machine.svm = sim_setting(&settings, SIM_KEY_SVM, 0);
	machine.vmx = sim_setting(&settings, SIM_KEY_VMX, 0);
	/* QEMU refuses CR4.VMXE, so the hypervisor keeps that bit. */
	control_register_map = machine.vmx ? INTERCEPT_CR_READ(4) | INTERCEPT_CR_WRITE(4) : 0;
	machine.guard = sim_setting(&settings, SIM_KEY_GUARD, 0);
}

void hypervisor_main(u32 multiboot_info)
{
	host_apic_init();

	const struct handover *handover = take_handover(multiboot_info);

	create_machine(handover);
	world_enable(machine.svm);
	memory_map_init();
	intercept_msrs();
	intercept_ports();
	self_test();

	memory_map_hide_hypervisor();
	ioapic_init();
	vcpus_power_on();
	(is_linux(handover->modules) ? load_linux : load_multiboot)(handover, &vcpus[0].world);
	run_guest();
}
