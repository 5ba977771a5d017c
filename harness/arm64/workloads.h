/* Workloads that only Arm has. */
#pragma once

#include "harness/workload.h"

extern const struct workload workload_jumps, workload_barriers, workload_isb;
/* Each pass makes one software increment of every event counter. EL0 needs PMUSERENR's leave. */
extern const struct workload workload_increment;
