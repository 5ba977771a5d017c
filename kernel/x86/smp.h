/* The other CPUs, as the start-up code sees them. */
#pragma once

#include "kernel/smp.h"

struct cpu_place {
	u32 apic_id, core, core_type;
};

extern struct cpu_place cpu_places[CPUS_MAX];

/* Fills in the calling CPU's place. */
void topology_read(void);
