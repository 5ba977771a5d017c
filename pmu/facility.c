#include "pmu/facility.h"

#include "kernel/cpu.h"
#include "pmu/driver.h"

/* Each CPU has a bit for each facility of its driver's list, which is set while that is known to be off. */
static u8 off[CPUS_MAX];

const char *facility_open(const struct pmu *pmu, const struct pmu_facility *facility)
{
	for (unsigned i = 0; pmu->driver && i < PMU_FACILITIES_MAX; i++) {
		if (pmu->driver->facilities[i] != facility)
			continue;
		const char *absence = facility->probe(pmu);

		if (!absence)
			off[cpu_index()] &= (u8)~BIT(i);
		return absence;
	}
	return facility->foreign;
}

void facilities_distrust(void)
{
	off[cpu_index()] = 0;
}

void facilities_reset(const struct pmu *pmu)
{
	for (unsigned i = 0; i < PMU_FACILITIES_MAX && pmu->driver->facilities[i]; i++)
		if (!(off[cpu_index()] & BIT(i)))
			pmu->driver->facilities[i]->reset(pmu);
	off[cpu_index()] = UINT8_MAX;
}
