/* A GICv3's redistributor has the registers of SGIs and PPIs at the offsets that the distributor has for the rest. */
#include "kernel/arm64/gic.h"

#include "kernel/arm64/firmware.h"
#include "kernel/arm64/trap.h"
#include "kernel/machine.h"
#include "kernel/smp.h"

#define GICD_CTLR 0x000
#define GICD_TYPER 0x004
#define GICD_IGROUPR 0x080
#define GICD_ISENABLER 0x100
#define GICD_ICENABLER 0x180
#define GICD_ISPENDR 0x200
#define GICD_ICPENDR 0x280
#define GICD_ICACTIVER 0x380
#define GICD_IPRIORITYR 0x400
#define GICD_ITARGETSR 0x800
#define GICD_ICFGR 0xc00
#define GICD_SGIR 0xf00
#define GICD_IROUTER 0x6000
#define GICD_CTLR_ENABLE 0x01
#define GICD_CTLR_ARE_GROUP_1 0x12
#define GICD_CTLR_RWP 0x80000000

#define GICR_CTLR 0x00
#define GICR_TYPER 0x08
#define GICR_AFFINITY 0x0c
#define GICR_WAKER 0x14
#define GICR_CTLR_RWP 0x08
#define GICR_TYPER_VLPIS 0x02
#define GICR_TYPER_LAST 0x10
#define GICR_WAKER_PROCESSOR_SLEEP 0x02U
#define GICR_WAKER_CHILDREN_ASLEEP 0x04
#define FRAME 0x10000UL

#define GICC_CTLR 0x00
#define GICC_BPR 0x08
#define GICC_CTLR_ENABLE 0x001
#define GICC_CTLR_BYPASS 0x1e0

#define POLLS 100000

uintptr_t gic_cpu_interface;

static uintptr_t distributor;
static unsigned id_count;

static void await_clear(uintptr_t address, u32 bit)
{
	for (unsigned polls = 0; polls < POLLS && (device_read(address) & bit); polls++)
		continue;
}

static uintptr_t frame_of(unsigned id)
{
	return id < GIC_FIRST_SPI ? cpu_here()->gic_private : distributor;
}

static uintptr_t word_of(unsigned id, unsigned offset)
{
	return frame_of(id) + offset + id / 32 * 4;
}

/* Firmware leaves its own interrupts on. This is for the 32 from `id`. */
static void silence(unsigned id)
{
	device_write(word_of(id, GICD_ICENABLER), ~0U);
	device_write(word_of(id, GICD_ICPENDR), ~0U);
	device_write(word_of(id, GICD_ICACTIVER), ~0U);
	if (!gic_cpu_interface)
		device_write(word_of(id, GICD_IGROUPR), ~0U);
}

void gic_start(void)
{
	gic_cpu_interface = memory_map_device(firmware.cpu_interface, PAGE_SIZE);
	distributor = memory_map_device(firmware.distributor, gic_cpu_interface ? PAGE_SIZE : FRAME);
	machine_describe("gic", "%s", !distributor ? "none" : gic_cpu_interface ? "v2" : "v3");
	if (!distributor)
		return;
	id_count = MIN(32 * (device_read(distributor + GICD_TYPER) % 32 + 1), GIC_FIRST_SPECIAL);
	/* Affinity routing may be turned on only while the distributor is off. */
	device_write(distributor + GICD_CTLR, 0);
	await_clear(distributor + GICD_CTLR, GICD_CTLR_RWP);
	for (unsigned id = GIC_FIRST_SPI; id < id_count; id += 32)
		silence(id);
	device_write(distributor + GICD_CTLR, GICD_CTLR_ENABLE | (gic_cpu_interface ? 0 : GICD_CTLR_ARE_GROUP_1));
	await_clear(distributor + GICD_CTLR, GICD_CTLR_RWP);
}

static uintptr_t find_redistributor(u64 mpidr)
{
	u32 affinity = (u32)(bit_field(mpidr, 39, 32) << 24 | bit_field(mpidr, 23, 0));

	for (unsigned i = 0; i < firmware.redistributor_count; i++) {
		struct memory_range region = firmware.redistributors[i];

		for (u64 at = region.start; at - region.start < region.size && memory_map_device(at, PAGE_SIZE);) {
			u32 type = device_read(at + GICR_TYPER);

			if (device_read(at + GICR_AFFINITY) == affinity)
				return at;
			if (type & GICR_TYPER_LAST)
				break;
			at += firmware.redistributor_stride ? firmware.redistributor_stride
							    : (type & GICR_TYPER_VLPIS ? 4 : 2) * FRAME;
		}
	}
	return 0;
}

/* Returns the frame of its SGIs and PPIs, or 0. */
static uintptr_t wake_redistributor(struct cpu_block *here)
{
	u64 enabled = 0;

	register_try_write(SYSREG(3, 0, 12, 12, 5), 7); /* ICC_SRE_EL1 */
	register_try_read(SYSREG(3, 0, 12, 12, 5), &enabled);
	here->redistributor = enabled & 1 ? find_redistributor(here->mpidr) : 0;
	if (!here->redistributor)
		return 0;
	uintptr_t waker = here->redistributor + GICR_WAKER;

	device_write(waker, device_read(waker) & ~GICR_WAKER_PROCESSOR_SLEEP);
	await_clear(waker, GICR_WAKER_CHILDREN_ASLEEP);
	return memory_map_device(here->redistributor + FRAME, PAGE_SIZE);
}

void gic_reset_interface(void)
{
	if (!cpu_here()->gic_private)
		return;
	gic_set_mask(MASK_CLOSED);
	if (gic_cpu_interface) {
		device_write(gic_cpu_interface + GICC_BPR, 0);
		device_write(gic_cpu_interface + GICC_CTLR,
			     (device_read(gic_cpu_interface + GICC_CTLR) & GICC_CTLR_BYPASS) | GICC_CTLR_ENABLE);
		return;
	}
	msr(icc_bpr1_el1, 0);
	msr(icc_ctlr_el1, 0);
	msr(icc_igrpen1_el1, 1);
	isb();
}

void gic_start_here(void)
{
	struct cpu_block *here = cpu_here();

	here->gic_private = !distributor || gic_cpu_interface ? distributor : wake_redistributor(here);
	if (!here->gic_private)
		return;
	if (gic_cpu_interface)
		here->gic_target = device_read(distributor + GICD_ITARGETSR) & 0xff;
	silence(0);
	gic_reset_interface();
	gic_enable(GIC_WAKE_ID, PRIORITY_IRQ);
}

bool gic_has(unsigned id)
{
	return cpu_here()->gic_private && id >= GIC_FIRST_PPI && id < id_count;
}

void gic_claim(unsigned id)
{
	const struct cpu_block *here = cpu_here();
	uintptr_t trigger = frame_of(id) + GICD_ICFGR + id / 16 * 4, route = distributor + GICD_IROUTER + 8 * id;

	device_write(trigger, device_read(trigger) & ~(2U << id % 16 * 2));
	if (id < GIC_FIRST_SPI)
		return;
	if (gic_cpu_interface) {
		device_write_byte(distributor + GICD_ITARGETSR + id, here->gic_target);
	} else {
		device_write(route, (u32)bit_field(here->mpidr, 23, 0));
		device_write(route + 4, (u32)bit_field(here->mpidr, 39, 32));
	}
}

void gic_enable(unsigned id, unsigned priority)
{
	device_write_byte(frame_of(id) + GICD_IPRIORITYR + id, priority);
	device_write(word_of(id, GICD_ISENABLER), 1U << id % 32);
	__asm__ volatile("dsb sy" ::: "memory");
}

void gic_disable(unsigned id)
{
	device_write(word_of(id, GICD_ICENABLER), 1U << id % 32);
	device_write(word_of(id, GICD_ICPENDR), 1U << id % 32);
	if (id < GIC_FIRST_SPI && !gic_cpu_interface)
		await_clear(cpu_here()->redistributor + GICR_CTLR, GICR_CTLR_RWP);
	else
		await_clear(distributor + GICD_CTLR, GICD_CTLR_RWP);
}

void gic_set_pending(unsigned id)
{
	device_write(word_of(id, GICD_ISPENDR), 1U << id % 32);
	__asm__ volatile("dsb sy" ::: "memory");
}

bool gic_is_pending(unsigned id)
{
	return gic_has(id) && (device_read(word_of(id, GICD_ISPENDR)) >> id % 32 & 1);
}

void cpu_wake(unsigned cpu)
{
	u64 mpidr = running_cpus[cpu]->mpidr;

	__asm__ volatile("dsb ishst" ::: "memory");
	if (gic_cpu_interface)
		device_write(distributor + GICD_SGIR, running_cpus[cpu]->gic_target << 16 | GIC_WAKE_ID);
	else
		msr(icc_sgi1r_el1, bit_field(mpidr, 39, 32) << 48 | bit_field(mpidr, 7, 4) << 44 |
					   bit_field(mpidr, 23, 16) << 32 | GIC_WAKE_ID << 24 |
					   bit_field(mpidr, 15, 8) << 16 | BIT(bit_field(mpidr, 3, 0)));
	isb();
}
