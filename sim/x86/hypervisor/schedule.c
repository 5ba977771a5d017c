/*
 * With hidden exits each processor has a clock of its own, which stands still while another has the turn, so that a
 * measurement is not disturbed. One that halts or spins has its clock pulled up to the foremost.
 */
#include "sim/x86/hypervisor/schedule.h"

#include "sim/x86/hypervisor/events.h"
#include "sim/x86/hypervisor/host_apic.h"
#include "sim/x86/hypervisor/nested.h"

#define TURN 200000
#define SHORTEST_BUDGET 1000
/* A PAUSE this soon after a turn's start, the hypervisor's own work included, is a spin that found nothing to do. */
#define FUTILE_TURN 4000
#define LONGEST_BACKOFF 15000

static struct vcpu *current = vcpus;
static u64 turn_start;
static u64 front;
static u64 futile_turns;

static bool any_other(const struct vcpu *vcpu, enum activity activity)
{
	for (unsigned i = 0; i < machine.cpu_count; i++)
		if (i != vcpu->index && vcpus[i].activity == activity)
			return true;
	return false;
}

/* QEMU leaves its loop at each PAUSE, so Linux's delays cost more than the exits with which they are passed over. */
bool schedule_wants_pauses(const struct vcpu *vcpu)
{
	return any_other(vcpu, RUNNING) || (!machine.hide_exits && !vcpu->nested.guest);
}

u64 schedule_budget(const struct vcpu *vcpu)
{
	if (!any_other(vcpu, RUNNING) && !any_other(vcpu, HALTED))
		return SIM_NEVER;

	u64 used = real_time() - turn_start;

	return used + SHORTEST_BUDGET < TURN ? TURN - used : SHORTEST_BUDGET;
}

static u64 position(const struct vcpu *vcpu)
{
	return machine.hide_exits ? sim_clock(vcpu->model) : vcpu->rested_until;
}

static u64 ticks_until_due(struct vcpu *vcpu)
{
	u64 timer = events_collect(vcpu), model = sim_halt_budget(vcpu->model);

	return MAX(MIN(timer, model), 1);
}

/* Up to the front, unless its own timer or PMU interrupts it on the way. */
static void rest(struct vcpu *vcpu)
{
	while (position(vcpu) < front) {
		u64 due = ticks_until_due(vcpu), ticks = MIN(due, front - position(vcpu));

		sim_halt(vcpu->model, ticks);
		vcpu->rested_until += ticks;
		events_collect(vcpu);
		if (ticks == due && events_deliverable(vcpu))
			break;
	}
	if (events_deliverable(vcpu))
		vcpu->activity = RUNNING;
}

static void advance_front(void)
{
	for (unsigned i = 0; i < machine.cpu_count; i++) {
		u64 time = vcpu_time(&vcpus[i]);

		front = MAX(front, time);
	}
}

static void wait(u64 ticks, bool take_from_pic)
{
	u64 start = real_time();

	host_wait(ticks, take_from_pic);

	u64 waited = real_time() - start;

	front += machine.hide_exits ? MIN(waited, ticks) : 0;
}

static void idle(void)
{
	u64 ticks = SIM_NEVER;

	for (struct vcpu *vcpu = vcpus; vcpu < vcpus + machine.cpu_count; vcpu++) {
		if (vcpu->activity != HALTED)
			continue;

		u64 due = ticks_until_due(vcpu);

		if (events_deliverable(vcpu))
			return;
		ticks = MIN(ticks, due);
	}
	wait(ticks, vcpus[0].activity == HALTED && host_state(vcpus)->rflags & RFLAGS_IF);
}

static struct vcpu *next_runnable(void)
{
	advance_front();
	for (unsigned i = 0; i < machine.cpu_count; i++)
		if (vcpus[i].activity == HALTED)
			rest(&vcpus[i]);
	for (unsigned i = 1; i <= machine.cpu_count; i++) {
		struct vcpu *vcpu = &vcpus[(current->index + i) % machine.cpu_count];

		if (vcpu->activity == RUNNING)
			return vcpu;
	}
	return NULL;
}

static bool turn_is_over(void)
{
	return current->activity != RUNNING || current->waited ||
	       (machine.cpu_count > 1 && real_time() - turn_start >= TURN);
}

static APART void pass_turn(void)
{
	struct vcpu *next;

	if (!current->waited)
		futile_turns = 0;
	while (!(next = next_runnable()))
		idle();
	current = next;
	if (current->waited && machine.hide_exits)
		rest(current);
	current->waited = false;
	turn_start = real_time();
}

struct vcpu *schedule_next(void)
{
	if (turn_is_over())
		pass_turn();
	vcpu_load(current);
	return current;
}

void schedule_halt(struct vcpu *vcpu)
{
	vcpu->activity = HALTED;
	vcpu->rested_until = real_time();
}

/* When all spin, only time can end it, and an exit for each PAUSE would make that very slow. */
void schedule_pause(struct vcpu *vcpu)
{
	vcpu->waited = true;
	futile_turns = real_time() - turn_start < FUTILE_TURN ? futile_turns + 1 : 0;
	if (futile_turns > 2ULL * machine.cpu_count) {
		advance_front();
		wait(MIN(futile_turns * futile_turns, LONGEST_BACKOFF), false);
	}
}
