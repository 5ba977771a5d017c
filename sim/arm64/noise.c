/*
 * noise=SEED: a machine as untidy as healthy silicon under a busy host may be. The seed first draws the machine's
 * character, so that seeds differ in kind and not only in timing.
 */
#include "sim/noise.h"

#include "sim/arm64/parts.h"

#define FIRMWARE_TICKS_PER_INSTRUCTION 12
#define FIRMWARE_INSTRUCTIONS_PER_BRANCH 6

static u64 next_due(struct arm_pmu *pmu, u64 interval)
{
	return pmu->machine->clock + random_between(&pmu->noise.random, interval / 2, interval * 3 / 2);
}

void noise_reset(struct arm_pmu *pmu, unsigned cpu)
{
	struct arm_noise *noise = &pmu->noise;
	u64 *random = &noise->random;

	if (!(*random = pmu->machine->noise_seed))
		return;
	pmu->cycles_per_mille = (unsigned)random_between(random, 400, 1600);
	noise->longest_skid = BIT(random_between(random, 3, LONGEST_SKID_BITS));
	noise->firmware_counts = one_in(random, 2);
	noise->host_interval = random_between(random, 1, 4) * MILLISECOND;
	noise->firmware_interval = random_between(random, 8, 64) * MILLISECOND;
	noise->stall_interval = random_between(random, 50, 400) * MILLISECOND;
	*random += cpu;
	noise->host_due = next_due(pmu, noise->host_interval);
	noise->firmware_due = next_due(pmu, noise->firmware_interval);
	noise->stall_due = next_due(pmu, noise->stall_interval);
}

u64 noise_jitter(struct arm_pmu *pmu, u64 ticks)
{
	return pmu->machine->noise_seed && ticks > 1 ? jittered(&pmu->noise.random, ticks) : ticks;
}

u64 noise_skid(struct arm_pmu *pmu)
{
	u64 *random = &pmu->noise.random;

	if (!pmu->machine->noise_seed)
		return 0;
	if (one_in(random, LATE_INTERRUPT_CHANCES))
		return random_between(random, LATEST_INTERRUPT / 5, LATEST_INTERRUPT);
	return random_between(random, 0, pmu->noise.longest_skid);
}

u64 noise_budget(const struct arm_pmu *pmu)
{
	u64 due = MIN(pmu->noise.host_due, pmu->noise.firmware_due), now = pmu->machine->clock;

	return !pmu->machine->noise_seed ? ARM_NEVER : due > now ? due - now : 1;
}

/* Firmware can leave counting allowed in Secure state (MDCR_EL3.SPME). EL1's filter then takes in its handlers. */
static void visit_firmware(struct arm_pmu *pmu, u64 instructions)
{
	struct step step = {
		.level = 1,
		.ticks = instructions * FIRMWARE_TICKS_PER_INSTRUCTION,
		.events[ARM_INSTRUCTIONS] = instructions,
		.events[ARM_BRANCHES] = instructions / FIRMWARE_INSTRUCTIONS_PER_BRANCH,
	};

	if (pmu->noise.firmware_counts)
		take_step(pmu, &step);
	else
		pmu->machine->clock += step.ticks;
}

static bool comes_due(struct arm_pmu *pmu, u64 *due, u64 interval)
{
	if (pmu->machine->clock < *due)
		return false;
	*due = next_due(pmu, interval);
	return true;
}

/* A host's own work takes time, and adds nothing to its guest's counts. */
void noise_disturb(struct arm_pmu *pmu)
{
	struct arm_noise *noise = &pmu->noise;

	if (!pmu->machine->noise_seed)
		return;
	if (comes_due(pmu, &noise->host_due, noise->host_interval))
		pmu->machine->clock += random_between(&noise->random, 1000, 20000);
	if (comes_due(pmu, &noise->firmware_due, noise->firmware_interval))
		visit_firmware(pmu, random_between(&noise->random, 1000, 20000));
	if (pmu->machine->clock >= noise->stall_due) {
		pmu->machine->clock += random_between(&noise->random, 1, 100) * MILLISECOND;
		noise->stall_due = next_due(pmu, noise->stall_interval);
	}
}
