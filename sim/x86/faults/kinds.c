#include "sim/x86/faults/fault.h"

void misreport_leaf(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	const struct misreport *wrong = &planted->misreport;

	(void)cpu;
	if (leaf != wrong->leaf || (leaf == 7 && subleaf != wrong->subleaf))
		return;
	result->eax = (result->eax & ~wrong->cleared.eax) | wrong->set.eax;
	result->ebx = (result->ebx & ~wrong->cleared.ebx) | wrong->set.ebx;
	result->ecx = (result->ecx & ~wrong->cleared.ecx) | wrong->set.ecx;
	result->edx = (result->edx & ~wrong->cleared.edx) | wrong->set.edx;
}

void alter_registers(struct sim_cpu *cpu)
{
	const struct alteration *change = &planted->alteration;

	for (struct msr *msr = cpu->msrs; msr < cpu->msrs + cpu->msr_count; msr++) {
		if (change->number ? msr->number != change->number : msr->role != change->role)
			continue;
		msr->writable = (msr->writable & ~change->lost) | change->gained;
		if (change->has_rule)
			msr->rule = change->rule;
	}
}

/* A real processor's dump has a layer that decodes too, so every layer beneath the fault runs again. */
void decode_as(struct sim_cpu *cpu, u64 *storage, u64 value)
{
	u64 written = *storage;

	*storage = value;
	for (const struct layer *const *layer = cpu->layers; layer[1]; layer++)
		if ((*layer)->program)
			(*layer)->program(cpu);
	*storage = written;
}

void misread_register(struct sim_cpu *cpu)
{
	const struct misreading *wrong = &planted->misreading;
	u64 *storage = wrong->number ? find_msr(cpu, wrong->number)->storage : &last_counter(cpu)->select;

	if ((!wrong->with || (*storage & wrong->with)) && !(*storage & wrong->without))
		decode_as(cpu, storage, (*storage & ~wrong->cleared) | wrong->set);
}

void stop_counters(struct sim_cpu *cpu)
{
	for_each_in_set(index, faulty_counters(cpu))
		cpu->counters[index].config.enabled = false;
}

void swap_event(struct sim_cpu *cpu)
{
	for_each_in_set(index, faulty_counters(cpu))
		if (cpu->counters[index].config.event == planted->miscount.event)
			cpu->counters[index].config.event = planted->miscount.instead;
}

void add_events(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	if (planted->miscount.steps & BIT(step->kind))
		step->events[planted->miscount.event] += planted->amount;
}

void count_as_others(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	for_each_in_set(other, planted->miscount.also)
		step->events[other] += step->events[planted->miscount.event];
}
