/*
 * What the experiments on PEBS, LBRs and top-down share. An interrupt or an SMI spoils a whole run of records or of
 * branches, so each run is an attempt: it is repeated until all its expectations hold, and only the last is judged.
 */
#pragma once

#include "harness/experiment.h"
#include "pmu/facility.h"

#define READS_MOST 200 /* in all the copies */

/* Opens the facility, or skips the experiment and returns false. */
bool trial_open(struct trial *t, const struct pmu_facility *facility);

/*
 * Calls `run` until it is clean, and makes a check of each expectation. Returns false if the facility stayed silent
 * under KVM. That is then the experiment's reason to skip, should it check nothing else.
 */
bool attempt(struct trial *t, void (*run)(const void *context), const void *context);

/* `run` calls these. Of several with one name, the first that misses is kept. */
void expect_between(const char *name, s64 seen, s64 least, s64 most);
void expect_equal(const char *name, s64 seen, s64 wanted);
void expect_bits(const char *name, u64 seen, u64 wanted);
/* Under a hypervisor, expects an address of the guest's. */
void expect_guest_address(u64 address);
/* Expects that the facility recorded something, and returns whether it did. */
bool expect_recorded(bool recorded);

/* Checks that these bits of a register keep the value, and then 0. */
void check_read_back(struct trial *t, const char *name, u32 number, u64 value, u64 mask);
/*
 * Checks that the `writable` bits of a register read back, and leaves it 0. Under a hypervisor it also warns unless
 * each of the `reserved` bits faults. On hardware they may have another use.
 */
void check_control(struct trial *t, const char *name, u32 number, u64 writable, u64 reserved);

/* Each sample of these costs takes many accesses, so they get fewer samples than others. */
unsigned facility_samples(void);
/* Logs the ticks that it takes to read all these MSRs, or RDPMC's indexes if `direct`. A sample has so many copies. */
void time_reads(struct trial *t, const char *name, const u32 *numbers, unsigned count, bool direct, unsigned copies);
