/*
 * The allowances that tell noise from a fault. Healthy silicon is disturbed by SMIs, by a host's interrupts and by a
 * host that throttles PMIs. Too small a value here gives false alarms, and too large a one hides bugs.
 * A bound that is a share of one experiment's own workload, such as half of its passes, stays beside that workload,
 * and how far a known erratum may put a count off stays in its entry in harness/ARCH/errata.c.
 */
#pragma once

/* What healthy hardware may do */

/* A PMI arrives up to thousands of events after the overflow, and under a hypervisor a few times later still. */
#define SKID_ALLOWANCE 20000
/* A core retires at most a dozen instructions in a cycle, and a tick of POWER's time base lasts up to ten cycles. */
#define MOST_EVENTS_IN_A_TICK 128
/* An Arm core's timer may tick at only 24 MHz. Below this rate a tick may last for many cycles. */
#define COARSE_TICKS_PER_SECOND 500000000
/* Reference cycles keep the TSC's rate. A core in turbo may run at five times that, so we assume this many passes. */
#define PASSES_IN_A_TICK_LEAST 6

/* Two counts of one clock differ by less than one part in this many, and a step: a reference clock moves in steps. */
#define CLOCKS_AGREE_PARTS 25
#define CLOCK_STEP_MOST 256
/* On POWER one write starts and stops two counters of cycles, so one part in this many is a wide margin. */
#define POWER_CYCLES_AGREE_PARTS 16
/* A core's other threads slow a loop down by less than this factor. */
#define SIBLING_SLOWDOWN 8
/* POWER's SIAR need only name an instruction that was in flight, so it lies within this far of a short loop's start. */
#define SIAR_NEAR_BYTES 128
/* A nested POWER host counts its own way in and out, which is far shorter than a round trip to QEMU. */
#define EXIT_INSTRUCTIONS_MOST 2000

/* Cores differ on whether they count the two writes that start and stop a counter, so a skid may read this low. */
#define SKID_LEAST (-2)
/*
 * A foreign NMI can also serve an overflow, whose own NMI then has no cause, and a few NMIs fall unevenly on two runs.
 * So a run may have several causeless interrupts for each that a run without overflows had, and a share of its own.
 */
#define CAUSELESS_ALLOWED(foreign, served) (4 * (foreign) + 3 + (served) / 20)
/* On bare metal a write may take ten times as long as CPUID. Rebuilding a host's event takes hundreds of exits. */
#define SLOW_WRITE_EXITS 30
#define SLOW_WRITE_TICKS_LEAST 20000
/* By chance, so many skids all exceed so many others once in 10^11 runs. */
#define DRIFT_SAMPLES 20
/* The way into a halt and out of it takes a few thousand instructions, but on a slow machine many cycles. */
#define HALT_RETIRED_PER_MILLE 50
#define HALT_CYCLES_PER_MILLE 250
/* PEBS takes some cycles to arm after an overflow, and a tight loop makes fewer events than this in them. */
#define PEBS_ARMING_EVENTS 80
/* Each top-down share is rounded to one part in 255. */
#define METRICS_ROUNDING 4
/* Intel's cores with a slots counter are 5 to 8 wide, and two busy threads share that. */
#define SLOTS_IN_A_CYCLE_LEAST 2
#define SLOTS_IN_A_CYCLE_MOST 12
/* So many interrupts from one overflow are a storm, which the handler ends. */
#define LISTENER_STORM 8

/* A few events too many, which harness/surplus.c judges */

/* A counter may count the interrupt itself, the return from it, and a VM entry for each of the two. */
#define EVENTS_PER_INTERRUPT 4
/* A host takes interrupts of its own during a run, and its guest cannot see them. */
#define UNSEEN_INTERRUPTS 2
/* A host interrupt or a VM entry adds about one event, and they come at least this many events apart. */
#define EVENTS_BETWEEN_DISTURBANCES 1000
/* A count across a wrap also takes in the harness's own instructions, and those of an interrupt or two. */
#define WRAP_SLACK 200
/* A counter that cannot be stopped counts the whole way from the write to the read. */
#define WRAP_SLACK_UNSTOPPABLE (10 * WRAP_SLACK)
/* A counter with no ring filter counts each task switch too, which makes fewer events than this. */
#define KERNEL_EVENTS_PER_TURN 3000
/* Interrupts and SMIs add at most one part in this many to a sibling thread's count. A leak is a larger share. */
#define SIBLING_NOISE_PARTS 100
/* The reads between the slices of a long run, and a host's interrupts, add far less than one part in this many. */
#define SLICE_NOISE_PARTS 100

/* Repeating a measurement. A disturbance only adds events and time, so the least of several runs is the truth. */

/* Among this many runs of a short workload, one is all but sure to be undisturbed. */
#define MEASURE_RUNS 7
/* If each run is disturbed with probability 1/2, all of this many are with probability 2^-24. */
#define STUBBORN_RUNS 24
/* The harness's own overhead, and a timing that only chooses a period, are short enough for this many runs. */
#define CALIBRATION_RUNS 3
/* A timing that a check rests on, and that no metric reports, is taken this often. */
#define CHECKED_TIMING_RUNS 9

/* Trying again after a bad outcome. A fault shows in every try, and a disturbance does not. */

/* try_again() waits for 1, 4, 16, 64 and 256 ms between this many tries, since a host may stall its guest for 100. */
#define TRIES 6
/* Once this many cases of one experiment have been bad in every try, the machine is at fault and not disturbed. */
#define STUBBORN_CASES 3
/* Another user of the host's PMU may hold a counter for a moment, so a crowded-out counter is tried this often. */
#define CROWDING_TRIES 3
/* A host may disturb one run of a POWER case that bypasses the driver, and hardly this many. */
#define BYPASS_TRIES 3
/* A host stops a counter that interrupts too often, so each try of a 64-bit counter wraps so many times more slowly. */
#define COUNTER64_TRIES 4
#define COUNTER64_SLOWDOWN 6
/* A late timer can cost a task its turn or its wrap, so each try of the tasks has turns so many times longer. */
#define TASK_TRIES 3
#define TASK_SLOWDOWN 4
/* A host may deliver the timer late or throttle NMIs, so each try of the watchdog has a period so many times longer. */
#define WATCHDOG_TRIES 3
#define WATCHDOG_SLOWDOWN 4
/* A host that throttles interrupts may drop one across a migration. A migration is slow, so it is repeated seldom. */
#define MIGRATION_RETRIES 2
/* A host may throttle a burst of PMIs. Pauses of this length make 100 a second, which no profiler would call fast. */
#define SLOW_PAUSE_MICROSECONDS 10000

/* Slow machines, such as an emulator or a nested guest */

/* Timer interrupts and their handler may take one part in this many of the time. The period grows until they do. */
#define TIMER_SHARE 8
/* A span grows at most this many times to outlast slow register accesses. A longer one would take minutes. */
#define SPAN_GROWTH_MOST 16
/* A late PMI gets this many waits, each of SKID_ALLOWANCE instructions, before it counts as lost. */
#define OVERFLOW_WAITS 100

/* The search, whose reference knows a count only between bounds */

/* A step, or a script's statement, takes fewer instructions than this. So does a handler that only counts. */
#define EXPLORE_STEP_EVENTS 4000
/* The way into a workload and out again is shorter than this, even on a core that overcounts far transfers. */
#define EXPLORE_WINDOW_EVENTS 24
/* No step makes this many events of any kind, unless the machine stalls in it. */
#define EXPLORE_UNKNOWN_EVENTS (1ULL << 26)
/* A source of NMIs that upsets nearly every try of a sequence also shows in a pause so many times as long. */
#define FOREIGN_NMI_MARGIN 4
/* Reference cycles may be counted by a slow clock, in lumps of up to this many. */
#define EXPLORE_COARSE_EVENTS 1000

/* Scripts, whose workloads have no known count to compare with */

/* A least count that came up this many times was not disturbed. */
#define SCRIPT_CONVINCING_TIMES 3
/* If MEASURE_RUNS runs did not convince, and took less than this time in all, count() makes this many. */
#define SCRIPT_SHORT_MICROSECONDS 100000
#define SCRIPT_RUNS_MOST 64
/* A host's tick, at 1,000 Hz, falls in at most a quarter of runs this short. A longer run may never be left alone. */
#define SCRIPT_UNDISTURBED_MICROSECONDS 250
/* A count this large is exact too, if its runs spread by a quarter of what a baseline allows. */
#define SCRIPT_LARGE_COUNT 100000
#define SCRIPT_SPREAD_PARTS (4 * EXACT_COUNT_PARTS)
/* A late timer may miss a wrap of the counter that it polls, so a polled run is tried this often. */
#define SCRIPT_POLLED_TRIES 3
/* sample() makes up to this many rounds, until the interrupts are within one part in so many of those that are due. */
#define SCRIPT_SAMPLING_ROUNDS 5
#define SCRIPT_SAMPLING_ERROR_PARTS 1000
/* The handler's pause grows fourfold with each round that loses interrupts, so the last has at most 625 a second. */
#define SCRIPT_FIRST_PAUSE_MICROSECONDS 25
/* A host that has throttled interrupts lets them through again at its next tick, which comes within this time. */
#define SCRIPT_REST_MICROSECONDS 20000

/* Against a baseline, which host/compare/ judges */

/* Interrupts add to a long count, which then has no clean run. So an exact count may move by one part in this many. */
#define EXACT_COUNT_PARTS 1000
/* A skid below this many instructions is a core's pipeline and no more. */
#define SKID_OF_ANY_CORE 64
/* A slow core's clock, or a long skid, adds less than this to a figure that is judged loosely. */
#define LOOSE_RISE_MICROSECONDS 20
/* Noise may add an event or two to a count that is already wrong, and more to a long one. */
#define OFF_GROWTH_ALLOWED(off) (2 + (off) / 4)
/* Any other number follows the core's clock, so a known miss may grow by this factor. */
#define ROUGHLY_OFF_FACTOR 10

/* Among many logs, which host/fleet/ and host/trend/ judge */

/* A cost is odd at this many median deviations from that of like machines. Normal noise reaches 6 in 1 of 20,000. */
#define ODD_COST_DEVIATIONS 6
/* A series has dozens of figures, each of which may shift at any log, and its noise is known only from a few logs. */
#define TREND_ERRORS 6
/* A level that held for fewer logs than this, and then went back, was a few odd boots. */
#define TREND_LEVEL_LOGS 3
