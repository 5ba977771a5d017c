/* What a device tree tells of an Arm machine. The names are those of Linux's bindings. */
#include "boot/arm64/boot.h"
#include "boot/arm64/nodes.h"
#include "kernel/arm64/gic.h"
#include "kernel/boot_info.h"
#include "kernel/image.h"
#include "lib/format.h"
#include "lib/text.h"

#define PL011S "arm,pl011 arm,sbsa-uart"
#define MINI_UART "brcm,bcm2835-aux-uart"
#define UARTS PL011S " " MINI_UART " ns16550* ns16450 ns8250 snps,dw-apb-uart nvidia,tegra20-uart mediatek,mt6577-uart"
#define GICS "arm,gic-v3 arm,gic-400 arm,cortex-a*-gic qcom,msm-qgic2"
/* Many a node whose name ends in -pmu is no core's. */
#define PMUS                                                                                                           \
	"arm,armv8-pmuv3 arm,cortex-*-pmu arm,neoverse-*-pmu arm,c1-*-pmu arm,rainier-pmu brcm,vulcan-pmu "            \
	"cavium,thunder-pmu nvidia,carmel-pmu nvidia,denver-pmu samsung,mongoose-pmu"

#define INTERRUPT_IS_SPI 0
#define INTERRUPT_IS_PPI 1
#define PCI_SPACE_MEMORY_32 2

static u32 cpu_phandles[CPUS_MAX];
static u64 interrupt_cells;

bool tree_open(u64 address)
{
	device_tree = memory_map(address, FLAT_TREE_HEADER_SIZE);
	return device_tree && flat_tree_valid(device_tree) && memory_map(address, flat_tree_size(device_tree));
}

static void each_region(tree_node node, void (*change)(struct ranges *, u64, u64))
{
	struct memory_range region;

	for (unsigned i = 0; (region = node_region(node, i)).size; i++)
		change(&firmware.usable, region.start, region.size);
}

void tree_read_handover(void)
{
	tree_node chosen = node_at("/chosen");
	u64 start = node_number(chosen, "linux,initrd-start", 0), end = node_number(chosen, "linux,initrd-end", 0);
	struct ranges *usable = &firmware.usable;

	for_each_child(node, node_at("/"))
		if (text_equal(node_text(node, "device_type"), "memory") &&
		    !text_after(node_text(node, "status"), "dis"))
			each_region(node, ranges_add);
	for_each_child(node, node_at("/reserved-memory"))
		each_region(node, ranges_remove);
	for (const char *at = flat_tree_reservations(device_tree); flat_tree_cells(at + 8, 2); at += 16)
		ranges_remove(usable, flat_tree_cells(at, 2), flat_tree_cells(at + 8, 2));
	ranges_remove(usable, (uintptr_t)image_start, (uintptr_t)image_end - (uintptr_t)image_start);
	ranges_remove(usable, (uintptr_t)device_tree, flat_tree_size(device_tree));
	if (start && end > start) {
		ranges_remove(usable, start, end - start);
		boot_info.modules[boot_info.module_count++] =
			(struct boot_module){"initrd", (const char *)start, end - start};
	}
	boot_info.command_line = node_text(chosen, "bootargs");
	boot_info.by_kexec = node_value(chosen, "linux,booted-from-kexec").bytes;
}

/* stdout-path is a path or an alias, and may end in ":115200n8". */
static void read_console(void)
{
	const char *named = node_text(node_at("/chosen"), "stdout-path");
	char path[256];

	format(path, sizeof(path), "%.*s", (int)text_until(named, ':'), named);
	const char *full = *path == '/' ? path : node_text(node_at("/aliases"), *path ? path : "serial0");
	tree_node uart = *full ? node_at(full) : 0;

	if (!node_is(uart, UARTS))
		uart = node_compatible(0, UARTS);
	bool wide = node_is(uart, PL011S " " MINI_UART);

	if (uart)
		firmware.uart =
			(struct uart){.address = node_region(uart, 0).start + node_number(uart, "reg-offset", 0),
				      .width = wide ? 4 : 1U << MIN(node_number(uart, "reg-shift", 0), 2),
				      .pl011 = node_is(uart, PL011S)};
}

static void read_cpus(void)
{
	for_each_child(cpu, node_at("/cpus")) {
		if (!text_equal(node_text(cpu, "device_type"), "cpu") || text_after(node_text(cpu, "status"), "fail") ||
		    firmware.cpu_count == CPUS_MAX)
			continue;
		cpu_phandles[firmware.cpu_count] = (u32)node_number(cpu, "phandle", 0);
		firmware.cpus[firmware.cpu_count++].affinity = node_number(cpu, "reg", 0) & MPIDR_AFFINITY;
	}
}

static void read_gic(void)
{
	tree_node gic = node_compatible(0, GICS);
	u64 regions = MIN(node_number(gic, "#redistributor-regions", 1), ARRAY_SIZE(firmware.redistributors));

	interrupt_cells = node_number(gic, "#interrupt-cells", 3);
	firmware.distributor = node_region(gic, 0).start;
	if (!node_is(gic, "arm,gic-v3")) {
		firmware.cpu_interface = node_region(gic, 1).start;
		return;
	}
	firmware.redistributor_stride = node_number(gic, "redistributor-stride", 0);
	for (unsigned i = 0; i < regions; i++)
		firmware.redistributors[firmware.redistributor_count++] = node_region(gic, 1 + i);
}

/* 0 past the last. An interrupt is a type, a number among that type, flags, and perhaps a partition of the CPUs. */
static unsigned interrupt_of(tree_node node, unsigned index)
{
	struct tree_value list = node_value(node, "interrupts");
	u64 at = index * interrupt_cells, type = value_cells(list, at, 1);

	if (4 * (at + 2) > list.size || (type != INTERRUPT_IS_SPI && type != INTERRUPT_IS_PPI))
		return 0;
	return (unsigned)value_cells(list, at + 1, 1) + (type == INTERRUPT_IS_PPI ? GIC_FIRST_PPI : GIC_FIRST_SPI);
}

/* Without names, the interrupts are the Secure timer's, the physical timer's and the virtual timer's. */
static void read_timer(void)
{
	tree_node timer = node_compatible(0, "arm,armv8-timer arm,armv7-timer");
	int physical = node_text_place(timer, "interrupt-names", "phys");
	int virtual = node_text_place(timer, "interrupt-names", "virt");

	firmware.alarm_id = interrupt_of(timer, physical < 0 ? 1 : (unsigned)physical);
	firmware.timer_id = interrupt_of(timer, virtual < 0 ? 2 : (unsigned)virtual);
	firmware.timer_hz = node_number(timer, "clock-frequency", 0);
}

/* Where a CPU stands in a list of phandles, or -1. An empty list stands for all CPUs, in their order. */
static int place_among(struct tree_value cpus, unsigned cpu)
{
	for (unsigned place = 0; place < cpus.size / 4; place++)
		if (value_cells(cpus, place, 1) == cpu_phandles[cpu])
			return (int)place;
	return cpus.size ? -1 : (int)cpu;
}

/* Each kind of core may have a node. It has one PPI, or an SPI for each of its CPUs. */
static void read_pmu(tree_node pmu)
{
	bool shared = interrupt_of(pmu, 0) < GIC_FIRST_SPI;
	struct tree_value cpus = node_value(pmu, "interrupt-affinity");

	if (shared && interrupt_cells > 3)
		cpus = node_value(node_of_phandle(value_cells(node_value(pmu, "interrupts"), 3, 1)), "affinity");
	for (unsigned cpu = 0; cpu < firmware.cpu_count; cpu++) {
		int place = place_among(cpus, cpu);

		if (place >= 0 && !firmware.cpus[cpu].pmi_id)
			firmware.cpus[cpu].pmi_id = interrupt_of(pmu, shared ? 0 : (unsigned)place);
	}
}

/* A bridge's range is the kind of space, then two cells each for its address on the bus, the parent's, and its size. */
static void read_pci(void)
{
	tree_node bridge = node_compatible(0, "pci-host-ecam-generic");
	struct tree_value ranges = node_value(bridge, "ranges");

	firmware.pci_configuration = node_region(bridge, 0).start;
	for (u64 at = 0; 4 * at < ranges.size && !firmware.pci_window; at += 7) {
		if (bit_field(value_cells(ranges, at, 1), 25, 24) != PCI_SPACE_MEMORY_32)
			continue;
		firmware.pci_window_on_bus = value_cells(ranges, at + 1, 2);
		firmware.pci_window = value_cells(ranges, at + 3, 2);
	}
}

void tree_read_machine(void)
{
	tree_node root = node_at("/");
	const char *model = node_text(root, "model");
	const char *method = node_text(node_compatible(0, "arm,psci-0.2 arm,psci-1.*"), "method");

	firmware.tables = "device-tree";
	format(firmware.model, sizeof(firmware.model), "%s", *model ? model : node_text(root, "compatible"));
	format(firmware.hypervisor, sizeof(firmware.hypervisor), "%s", node_text(node_at("/hypervisor"), "compatible"));
	firmware.conduit = text_equal(method, "hvc") ? PSCI_BY_HVC : text_equal(method, "smc") ? PSCI_BY_SMC : NO_PSCI;
	firmware.rtc = node_region(node_compatible(0, "arm,pl031"), 0).start;
	read_console();
	read_cpus();
	read_gic();
	read_timer();
	for (tree_node pmu = 0; (pmu = node_compatible(pmu, PMUS)) != 0;)
		read_pmu(pmu);
	read_pci();
}
