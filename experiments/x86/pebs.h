/* What the experiments on PEBS share with their loop, and with those on LBRs. */
#pragma once

/* In the loop, a register holds this. So do the first and the last quarter of an XMM register, and the rest are 0. */
#define REGISTER_MARK(number) (-0x10101 * ((number) + 1))
#define XMM_SHUFFLE 0x14
#define BP_ABOVE_SP 24
#define MARKED_INSTRUCTIONS 3

#ifndef __ASSEMBLER__

#include "harness/trial.h"
#include "pmu/x86/pebs.h"

/* The first period differs, so that a counter which goes back to it, and not to its reset value, shows. */
#define PEBS_FIRST_PERIOD 400
#define PEBS_PERIOD 1000

extern const char marked_xmm_code[], marked_code[], marked_decrement[], marked_filler[], marked_branch[];

/* The description of the PEBS that is open. */
extern struct pebs pebs;

/* Opens PEBS and returns the first general counter that can use it, or skips and returns NULL. */
struct pmu_counter *pebs_open(struct trial *t);
/* Runs the loop, with the request's counter started, for so many periods and a half. */
void pebs_run(const struct pebs_request *request, unsigned periods, bool user);
/* Returns the number of records. It expects the index to have moved by whole ones, and none to be a hypervisor's. */
unsigned pebs_count_records(const struct pebs_request *request);
/* Returns whether a record on this counter raised the buffer's interrupt. */
bool pebs_interrupt_once(struct pmu_counter *counter);

#endif
