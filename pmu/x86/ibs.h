/*
 * AMD's instruction-based sampling (IBS), from family 10h on. It interrupts, but is no counter and does not use LVTPC.
 */
#pragma once

#include "pmu/facility.h"

#define CPUID_80000001_ECX_IBS BIT(10)

enum ibs_kind {
	IBS_FETCH, /* tags an instruction fetch, which may be speculative */
	IBS_OP,	   /* tags an operation, and reports it if it retires */
	IBS_KINDS,
};

struct ibs_sample {
	u64 address;
	bool has_address;
};

/* These are the facts of a sampler's control register. Its low 16 bits are the period, divided by 16. */
struct ibs_control {
	u32 number;
	u64 writable; /* bits that read back, and that start nothing */
	u64 mode;     /* its other way to count, if it has one: fetches with a random start, or ops and not cycles */
	u64 count;    /* the field that shows how far it has counted, if it has one */
};

extern const struct pmu_facility ibs_facility;

/* Opens the facility, routes its interrupt to the NMI and returns NULL, or returns why the calling CPU cannot. */
const char *ibs_open(void);
void ibs_mask(void);
bool ibs_offers(enum ibs_kind kind);
const char *ibs_name(enum ibs_kind kind);
struct ibs_control ibs_control(enum ibs_kind kind);

/* The period is in fetches or in cycles. It must be a multiple of 16, below 2^20. `mode` is 0 or the control's. */
void ibs_start(enum ibs_kind kind, u32 period, u64 mode);
void ibs_stop(enum ibs_kind kind);
/* The NMI handler calls this. It returns false if no sample is waiting. Sampling pauses until the next ibs_start(). */
bool ibs_take(enum ibs_kind kind, struct ibs_sample *sample);
