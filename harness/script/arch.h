/* What scripts need of each architecture. access.c has defaults for some. */
#pragma once

#include "kernel/interrupt.h"
#include "lib/script/machine.h"
#include "pmu/event.h"

/* In a set of accesses, bit i stands for the enum script_access of that value. */
#define ACCESSES_X86                                                                                                   \
	(BIT(ACCESS_RDMSR) | BIT(ACCESS_WRMSR) | BIT(ACCESS_RDPMC) | BIT(ACCESS_APIC_READ) | BIT(ACCESS_APIC_WRITE) |  \
	 BIT(ACCESS_CPUID_EAX) | BIT(ACCESS_CPUID_EBX) | BIT(ACCESS_CPUID_ECX) | BIT(ACCESS_CPUID_EDX))
#define ACCESSES_POWER (BIT(ACCESS_MFSPR) | BIT(ACCESS_MTSPR))
#define ACCESSES_ARM (BIT(ACCESS_MRS) | BIT(ACCESS_MSR))

/* The accesses that this architecture has. The portable code declines the others. */
extern const u64 script_accesses;

/*
 * Makes one of those accesses. A fault gives SCRIPT_FAULTED, and a number that is out of range SCRIPT_BROKEN. A handler
 * may call it.
 */
enum script_outcome script_access_register(enum script_access access, u64 number, u64 value,
					   struct script_reply *reply);

/* Returns why no code can run as user code on this machine, or NULL. */
const char *script_user_obstacle(void);

/* How a script spells this architecture's accesses, for whatever writes one. */
extern const struct script_words {
	const char *read, *direct_read, *write;
	const char *unmask;	    /* a statement, if the PMI has a mask */
	const char *usual_delivery; /* a statement, if that is not script_pmi_delivery */
	u32 last_register;
	bool decimal; /* its manuals number registers so */
} script_words;

/* Lets user code read the counters. It is called before each of a script's experiments. */
void script_set_up(void);

/*
 * Calls back with the number of each register that the code plainly reads or writes, or with RDPMC's index, if it
 * starts with these general registers.
 */
void script_each_register_in(const u8 *code, size_t size, const unsigned long *general,
			     void (*visit)(u32 number, bool written));

/* Turns perf's raw configuration into the driver's form. */
struct pmu_event script_raw_event(u64 code);

/* A script's PMIs arrive by this delivery, unless the script sets another itself. */
extern const enum pmi_delivery script_pmi_delivery;
/* Returns false for an interrupt that cannot have come from the PMU. */
bool script_interrupt_may_be_pmi(const struct interrupted *at);
