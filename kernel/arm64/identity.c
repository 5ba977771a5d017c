/* What the CPU, the firmware and any hypervisor say of themselves. */
#include "kernel/arm64/firmware.h"
#include "kernel/arm64/memory.h"
#include "kernel/arm64/trap.h"
#include "kernel/machine.h"
#include "kernel/options.h"
#include "lib/arch.h"
#include "lib/format.h"
#include "lib/memory.h"
#include "lib/text.h"

#define PSCI_FEATURES 0x8400000a
#define SMCCC_VERSION 0x80000000
#define SMCCC_HYPERVISOR_UID 0x8600ff01

#define DAY_SECONDS 86400

/* MIDR_EL1's implementers, as in Linux's cputype.h. */
static const struct {
	unsigned code;
	const char *name;
} implementers[] = {
	{0x41, "ARM"}, {0x42, "Broadcom"}, {0x43, "Cavium"}, {0x46, "Fujitsu"},	  {0x48, "HiSilicon"}, {0x4e, "NVIDIA"},
	{0x50, "APM"}, {0x51, "Qualcomm"}, {0x61, "Apple"},  {0x6d, "Microsoft"}, {0xc0, "Ampere"},
};

static bool firmware_is_qemus(void)
{
	return text_equal(firmware.model, "linux,dummy-virt") || text_after(firmware.model, "BOCHS");
}

/* No register shows a hypervisor. One may give its UID, and most take PSCI's calls by hvc. */
static const char *hypervisor_name(void)
{
	static const u32 kvm[4] = {0xb66fb428, 0xe911c52e, 0x564bcaa9, 0x743a004d};
	u64 words[4] = {SMCCC_HYPERVISOR_UID};

	firmware_call(words);
	const u32 uid[4] = {(u32)words[0], (u32)words[1], (u32)words[2], (u32)words[3]};

	if (!memcmp(uid, kvm, sizeof(kvm)))
		return "KVM";
	if (!memcmp(uid, "barepmu-sim", sizeof("barepmu-sim")))
		return "barepmu-sim";
	if (firmware.hypervisor[0])
		return firmware.hypervisor;
	if (firmware.conduit != PSCI_BY_HVC)
		return firmware_is_qemus() ? "QEMU" : "";
	/* A KVM that is too old for a UID has this call, which QEMU's own PSCI lacks. */
	return firmware_is_qemus() && firmware_call((u64[4]){PSCI_FEATURES, SMCCC_VERSION}) < 0 ? "QEMU" : "unknown";
}

/* A PL031 counts the seconds since 1970. Every fourth year is a leap year until 2100. */
static void read_rtc(u32 seconds, u32 date[6])
{
	static const u8 month_days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
	u32 days = seconds / DAY_SECONDS, year = 1970, month = 0;

	for (u32 length; days >= (length = month_days[month] + (month == 1 && year % 4 == 0)); days -= length) {
		month = (month + 1) % 12;
		year += month == 0;
	}
	memcpy(date, (u32[]){year, month + 1, days + 1, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60},
	       6 * sizeof(*date));
}

void identity_read(void)
{
	u64 midr = mrs(midr_el1);

	machine.arch = arch_compiled_for()->name;
	machine.family = (unsigned)bit_field(midr, 31, 24);
	machine.model = (unsigned)bit_field(midr, 15, 4);
	machine.stepping = (unsigned)(bit_field(midr, 23, 20) << 4 | bit_field(midr, 3, 0));
	format(machine.vendor, sizeof(machine.vendor), "unknown");
	for (unsigned i = 0; i < ARRAY_SIZE(implementers); i++)
		if (implementers[i].code == machine.family)
			format(machine.vendor, sizeof(machine.vendor), "%s", implementers[i].name);
	format(machine.hypervisor, sizeof(machine.hypervisor), "%s", hypervisor_name());
	machine.environment = machine.hypervisor[0] ? "virtual" : "hardware";
	/* Nothing shows that KVM's own counters are emulated, unless its host says so. */
	if (text_equal(machine.hypervisor, "barepmu-sim") || option_text("host.emulator"))
		machine.environment = "simulated";
	machine_describe("cpu", "%s part %#x r%up%u in %s", machine.vendor, machine.model, machine.stepping >> 4,
			 machine.stepping & 0xf, firmware.model);
	machine_describe("cpu-id", "%#010llx", midr);
	machine_describe("tables", "%s", firmware.tables);
	machine_describe("entry-level", "EL%u", firmware.entry_level);
	smbios_describe(firmware.smbios);
	if (!firmware.date[0] && memory_map_device(firmware.rtc, sizeof(u32)))
		read_rtc(device_read(firmware.rtc), firmware.date);
	machine_set_date(firmware.date);
}
