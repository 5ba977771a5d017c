/* Takes from the device tree all that the kernel needs, before the vectors overwrite the firmware's. */
#include "boot/power/tree.h"
#include "harness/runner.h"
#include "kernel/boot_info.h"
#include "kernel/machine.h"
#include "kernel/power/firmware.h"

#define NO_INITRD 0xdeadbeef

/* Open Firmware passes an initrd's address and size, and its own entry. Other loaders pass just a flat tree. */
void boot_main(const void *first, u32 initrd_size, uintptr_t client_entry);

/* One cell or two. */
static u64 number_or(const char *path, const char *name, u64 otherwise)
{
	u32 cells[2] = {0};
	long length = tree_property(path, name, cells, sizeof(cells));

	return length == 8 ? (u64)cells[0] << 32 | cells[1] : length == 4 ? cells[0] : otherwise;
}

/* The text starts as zeros, so it stays terminated. */
static void read_text(const char *path, const char *name, char *text, size_t size)
{
	tree_property(path, name, text, size - 1);
}

/* GRUB's initrd is in the registers only (Linux, prom_check_initrd). */
static void read_chosen(u64 start, u64 size)
{
	/* It holds one character more than the kernel takes, so that a longer line is refused and not cut. */
	static char command_line[4096 + 1];

	read_text("/chosen", "bootargs", command_line, sizeof(command_line));
	boot_info.command_line = command_line;
	boot_info.by_kexec = tree_property("/chosen", "linux,booted-from-kexec", command_line, 0) != TREE_ABSENT;
	if (!start || !size || size == NO_INITRD) {
		start = number_or("/chosen", "linux,initrd-start", 0);
		size = number_or("/chosen", "linux,initrd-end", 0) - start;
	}
	if ((s64)size > 0)
		boot_info.modules[boot_info.module_count++] = (struct boot_module){"initrd", (const char *)start, size};
}

static void read_machine(void)
{
	static const char *const rtas_names[RTAS_SERVICES] = {
		[RTAS_POWER_OFF] = "power-off",
		[RTAS_REBOOT] = "system-reboot",
		[RTAS_TIME_OF_DAY] = "get-time-of-day",
		[RTAS_OS_TERM] = "ibm,os-term",
	};

	read_text("/", "model", firmware.model, sizeof(firmware.model));
	read_text("/hypervisor", "compatible", firmware.hypervisor, sizeof(firmware.hypervisor));
	firmware.timebase_hz = number_or("/cpus/*", "timebase-frequency", 0);
	firmware.logical_pvr = (u32)number_or("/cpus/*", "cpu-version", 0);
	firmware.hash_table_bits = (u8)number_or("/cpus/*", "ibm,pft-size", 0);
	firmware.terminal = number_or("/vdevice/vty", "reg", 0);
	firmware.opal_base = number_or("/ibm,opal", "opal-base-address", 0);
	firmware.opal_entry = number_or("/ibm,opal", "opal-entry-address", 0);
	for (unsigned i = 0; i < RTAS_SERVICES; i++)
		firmware.rtas_tokens[i] = (u32)number_or("/rtas", rtas_names[i], 0);
}

static void leave_open_firmware(void)
{
	u32 rtas_size = (u32)number_or("/rtas", "rtas-size", 0);

	boot_info.path = "open-firmware";
	if (!open_firmware_boot_cpu(&firmware.boot_cpu))
		firmware.boot_cpu = (u32)number_or("/cpus/*", "reg", 0);
	if (rtas_size)
		firmware.rtas_entry = open_firmware_instantiate_rtas(rtas_size, &firmware.rtas_base);
	open_firmware_quiesce();
}

/* In a partition, the kernel before us has instantiated RTAS. */
static void leave_flat_tree(const void *tree)
{
	boot_info.path = firmware.opal_entry ? "opal" : "flat-tree";
	firmware.boot_cpu = flat_tree_boot_cpu(tree);
	firmware.rtas_base = number_or("/rtas", "linux,rtas-base", 0);
	firmware.rtas_entry = number_or("/rtas", "linux,rtas-entry", 0);
}

void boot_main(const void *first, u32 initrd_size, uintptr_t client_entry)
{
	if (client_entry)
		open_firmware_start(client_entry);
	else if (flat_tree_valid(first))
		tree_use_flat(first);
	else
		machine_end(END_HALT);
	read_chosen(client_entry ? (u32)(uintptr_t)first : 0, initrd_size);
	read_machine();
	if (client_entry)
		leave_open_firmware();
	else
		leave_flat_tree(first);
	kernel_start();
	harness_main();
}
