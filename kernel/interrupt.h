/* Interrupts of the calling CPU. Experiments run with interrupts enabled and nothing attached. */
#pragma once

#include "kernel/register.h"

struct interrupted {
	uintptr_t address;
	unsigned long passes; /* the register in which a workload counts down */
	bool user;
	bool maskable; /* not an NMI */
	unsigned cpu;  /* cpu_index() */
};

/* Returns whether they were enabled. */
bool interrupts_enable(bool enable);
/* Halts until the next interrupt. */
void interrupt_wait(void);

/* A periodic, maskable interrupt. False if the machine has no timer for it. */
bool timer_start(u64 period_ticks, void (*handler)(const struct interrupted *));
void timer_stop(void);

enum pmi_delivery {
	PMI_USUAL,  /* an NMI on x86, 0xF00 on POWER */
	PMI_VECTOR, /* x86: a maskable interrupt */
};

/* Returns whether the interrupt had a cause. */
typedef bool pmi_handler(const struct interrupted *);

/* Returns why the PMU's interrupt cannot be taken by this delivery, or NULL. */
const char *pmi_obstacle(enum pmi_delivery delivery);
/* Sets the delivery and the handler, and unmasks the interrupt. */
void pmi_attach(enum pmi_delivery delivery, pmi_handler *handler);
void pmi_detach(void);
/*
 * Makes the attached handler run soon, by the entry that a real overflow takes on PMI_USUAL; the two may merge. It
 * may be called with interrupts off. False if this machine cannot do it.
 */
bool pmi_post(void);

/* Whether the usual interrupt arrives even while interrupts are disabled. */
extern const bool pmi_is_nmi;

/* Whether the PMU's interrupt has a mask, as in the local APIC's LVTPC. Without one, it reads as unmasked. */
extern const bool pmi_has_mask;
bool pmi_masked(void);
void pmi_unmask(void);

/* The unmask of PMI_USUAL as one store, for measuring it without a call's cost. */
struct unmask_store {
	volatile u32 *address; /* NULL where it is no store, and pmi_unmask() must do */
	u32 value;
};

struct unmask_store pmi_unmask_store(void);

#define MINIMAL_WRITES_MAX 5

/*
 * The minimal handler reads the time, makes a list of writes, may unmask, and reads the time again. Only one CPU at a
 * time may use it.
 */
struct minimal_pmi {
	u64 entered, left;
	/* Each PMI decrements this. Once it is used up, PMIs go to the attached handler, which can stop a storm. */
	s32 budget;
};

extern volatile struct minimal_pmi minimal_pmi;

/* Puts the minimal handler in front of the attached one, until pmi_detach(). */
void pmi_attach_minimal(const struct register_list *rearm, bool unmask);

/* Returns how many interrupts since boot were unexpected or had no cause. */
unsigned long interrupts_stray(void);
/* Trap handlers call this for each. */
void interrupts_add_stray(void);
