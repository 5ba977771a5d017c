/* The common kinds of fault. Each macro goes among FAULT()'s last arguments, and gives a hook with its constants. */
#pragma once

#include "sim/x86/machine.h"

/* CPUID gives a leaf with these bits changed. Only leaf 7 heeds `subleaf`. */
#define MISREPORTS(...) .layer.cpuid = misreport_leaf, .misreport = {__VA_ARGS__}

struct misreport {
	u32 leaf, subleaf;
	struct sim_cpuid cleared, set;
};

/* The MSR of this number, or else each of this role, has other writable bits or another RULE() for writes. */
#define ALTERS(...) .layer.boot = alter_registers, .alteration = {__VA_ARGS__}
#define RULE(new_rule) .rule = (new_rule), .has_rule = true

struct alteration {
	u32 number;
	enum role role;
	u64 lost, gained;
	enum write_rule rule;
	bool has_rule;
};

/* The MSR of this number, or else the last general counter's select, reads back but acts as if bits were changed. */
#define MISREADS(...) .layer.program = misread_register, .misreading = {__VA_ARGS__}

struct misreading {
	u32 number;
	u64 with, without; /* if given, it must have one of the first bits and none of the second */
	u64 cleared, set;
};

/* These counters never count. */
#define STOPS(set) .layer.program = stop_counters, .counters = (set)
/* These counters, when asked for one event, count another. */
#define SWAPS(set, asked, counted)                                                                                     \
	.layer.program = swap_event, .counters = (set), .miscount = {asked, .instead = (counted)}
/* Each step of these kinds has so many more of the event. */
#define ADDS(kinds, event, count)                                                                                      \
	.layer.step = add_events, .amount = (u64)(count), .miscount = {event, .steps = (kinds)}
/* The event also counts as each of the others. */
#define ALSO_COUNTS(event, others) .layer.step = count_as_others, .miscount = {event, .also = (others)}

struct miscount {
	enum event event, instead;
	u64 steps, also; /* sets of enum step_kind, and of enum event */
};

void misreport_leaf(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result);
void alter_registers(struct sim_cpu *cpu);
void misread_register(struct sim_cpu *cpu);
void stop_counters(struct sim_cpu *cpu);
void swap_event(struct sim_cpu *cpu);
void add_events(struct sim_cpu *cpu, struct step *step);
void count_as_others(struct sim_cpu *cpu, struct step *step);

/* Makes the model decode its registers as if this one held `value`. */
void decode_as(struct sim_cpu *cpu, u64 *storage, u64 value);
