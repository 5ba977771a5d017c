/*
 * QEMU's instruction clock is shared by all its CPUs, so it counts one's work only while the others sleep. They take
 * turns, and sleep in the shim, where no interrupt of the guest's can wake them.
 */
#include "sim/arm64/shim/shim.h"

#define TURN 200000
/* QEMU traps neither YIELD nor WFE, and both are slow. So a turn is taken in slices, which end it if they hold one. */
#define SHORTEST_SLICE 128
#define LONGEST_SLICE 8192
/* A waiting CPU looks this often for a device's interrupt. */
#define POLL 4000000
/* A look at the counter, a YIELD and a second look. */
#define LONE_YIELD 2
#define LONE_YIELDS_NEEDED 2

static struct vcpu *volatile holder = vcpus;
static u64 turn_start;

/* YIELD gives each of QEMU's other CPUs a go, unless a timer falls due at that very moment. */
void schedule_await_sleepers(void)
{
	for (unsigned lone = 0; lone < LONE_YIELDS_NEEDED;) {
		u64 before, after;

		__asm__ volatile("mrs %0, cntpct_el0; yield; mrs %1, cntpct_el0" : "=r"(before), "=r"(after));
		lone = after - before == LONE_YIELD ? lone + 1 : 0;
	}
}

void schedule_sleep(struct vcpu *vcpu)
{
	while (holder != vcpu)
		__asm__ volatile("wfi" : : : "memory");
	schedule_await_sleepers();
	gic_set_wake_up(vcpu, false);
	gic_let_guest_in(vcpu);
}

static void hand_over(struct vcpu *vcpu, struct vcpu *next)
{
	world_cancel_alarm(&vcpu->world);
	gic_shut_guest_out();
	holder = next;
	gic_set_wake_up(next, true);
	schedule_sleep(vcpu);
}

void schedule_stir(void)
{
	for_each_vcpu(vcpu)
		if (vcpu->activity == WAITING)
			vcpu->due = 0;
}

static u64 others_due(const struct vcpu *vcpu)
{
	u64 due = ARM_NEVER;

	for_each_vcpu(other)
		if (other != vcpu)
			due = MIN(due, other->due);
	return due;
}

u64 schedule_budget(const struct vcpu *vcpu)
{
	u64 due = others_due(vcpu), used = machine.clock - turn_start;

	return due > machine.clock ? due - machine.clock : MIN(MAX(used, SHORTEST_SLICE), LONGEST_SLICE);
}

/* Ends a wait if there is an interrupt, and otherwise notes when to look again. */
static void look_for_interrupt(struct vcpu *vcpu)
{
	arm_rest(&vcpu->pmu, machine.clock - vcpu->rested_until);
	vcpu->rested_until = machine.clock;
	world_cancel_alarm(&vcpu->world);
	if (arm_interrupts(&vcpu->pmu) != vcpu->line)
		gic_set_pmu_line(vcpu, !vcpu->line);

	u64 ticks = timers_update(vcpu);

	if (gic_has_guest_interrupt())
		vcpu->activity = RUNNING;
	vcpu->due = vcpu->activity == RUNNING ? 0 : machine.clock + MIN(ticks, POLL);
}

/* When no CPU has anything to do, the clock jumps. */
static struct vcpu *next_due(const struct vcpu *vcpu)
{
	u64 due = MIN(others_due(vcpu), vcpu->due);
	unsigned next = vcpu->index;

	if (due == ARM_NEVER)
		fail("the guest has turned all its CPUs off");
	machine.clock = MAX(machine.clock, due);
	do
		next = (next + 1) % cpu_count;
	while (vcpus[next].due > machine.clock);
	return &vcpus[next];
}

void schedule_await_turn(struct vcpu *vcpu)
{
	if (vcpu->activity == RUNNING &&
	    (others_due(vcpu) > machine.clock || (!vcpu->spun && machine.clock - turn_start < TURN)))
		return;
	do {
		if (vcpu->activity == OFF)
			vcpu->due = ARM_NEVER;

		struct vcpu *next = next_due(vcpu);

		if (next != vcpu)
			hand_over(vcpu, next);
		if (vcpu->activity == WAITING)
			look_for_interrupt(vcpu);
	} while (vcpu->activity != RUNNING);
	turn_start = machine.clock;
	vcpu->spun = false;
}
