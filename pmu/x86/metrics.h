/* Intel's top-down metrics: each byte of PERF_METRICS is a share of fixed counter 3's slots, out of 255. */
#pragma once

#include "pmu/facility.h"

#define PERF_METRICS 0x329
#define METRICS_WHOLE 255

/* These are its low four bytes. On Golden Cove and later, each of the high four is a part of one of them. */
enum metric_byte {
	METRIC_RETIRING,
	METRIC_BAD_SPECULATION,
	METRIC_FRONT_END,
	METRIC_BACK_END,
	METRIC_BYTES,
};

extern const struct pmu_facility metrics_facility;

/* Returns fixed counter 3, or NULL if there is none or firmware holds it. */
struct pmu_counter *metrics_slots_counter(struct pmu *pmu);
