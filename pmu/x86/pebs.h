/* Intel's processor event-based sampling (PEBS): after an overflow, the core writes a record to memory. */
#pragma once

#include "pmu/facility.h"

#define MSR_PEBS_DATA_CFG 0x3f2
#define IA32_DS_AREA 0x600

/* These are the groups that MSR_PEBS_DATA_CFG adds to an adaptive record. We ask for the least LBR that any has. */
#define PEBS_MEMORY 1U
#define PEBS_REGISTERS 2U
#define PEBS_XMM 4U
#define PEBS_BRANCH_COUNT 8
#define PEBS_BRANCHES (8U | (PEBS_BRANCH_COUNT - 1) << 24)
#define PEBS_DATA_CFG_BITS 0xff00000fULL

struct pebs {
	unsigned format;
	bool adaptive;
	bool traps, saves_registers; /* a record has the state after its instruction; that state is all there */
	counter_set counters;	     /* ours that can make records */
};

struct pebs_request {
	struct pmu_counter *counter;
	unsigned rings;
	u64 first, period;	      /* events to the first overflow, and from each record to the next */
	unsigned threshold, capacity; /* in records; a threshold of 0 never interrupts */
	u32 groups;
	bool basic; /* leave the counter's adaptive bit clear, so that it ignores the groups */
};

/* A member that the format lacks is 0. */
struct pebs_record {
	u64 header, expected_header; /* an adaptive record's size and groups */
	u64 counters, eventing, tsc;
	u64 flags, address;
	u64 registers[16]; /* as instructions number them */
	const u64 *xmm, *branches;
	bool has_state; /* the flags, the address and the registers */
};

extern const struct pmu_facility pebs_facility;

bool pebs_is_advertised(void);
/* Returns whether the CPU advertises a PEBS that pebs_describe() does not know. */
bool pebs_is_unknown(void);
struct pebs pebs_describe(const struct pmu *pmu);
/* Returns an event for which this counter can make records. */
enum event_id pebs_event(const struct pebs *pebs, const struct pmu_counter *counter);

/* Empties the buffer, configures and loads the counter, which stays stopped, and enables PEBS on it. */
void pebs_start(const struct pebs *pebs, const struct pebs_request *request);
/* Releases the counter and disables PEBS. Returns the global status, and clears it. */
u64 pebs_stop(const struct pebs_request *request);

/* Returns how many bytes the index has advanced, and sets `size` to that of the records that were asked for. */
s64 pebs_written(unsigned *size);
void pebs_rewind(void);
struct pebs_record pebs_read(const struct pebs *pebs, const struct pebs_request *request, unsigned number);
/* Returns how many words have changed that should not: outside the buffer, or in it beyond the index. */
unsigned pebs_stray_words(void);
