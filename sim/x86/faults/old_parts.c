/* Faults in what only the Pentium, the Cyrix and the P6 have. */
#include "sim/x86/faults/fault.h"

#define FIELDS "count.control-fields"

/* The second counter has the upper half of the CESR. */
#define MSR_CESR 0x11
#define SECOND_CLOCKS BIT(24)
#define SECOND_RINGS (BIT(22) | BIT(23))
#define SECOND_PIN_CONTROL BIT(25)

static void ignore_shared_enable(struct sim_cpu *cpu)
{
	last_counter(cpu)->config.enabled = true;
}

FAULT("enable-spares-counter-1", "sim:p6,sim:pentium-m", "count.gates", "fail",
      "the one enable bit does not stop the second counter", .layer.program = ignore_shared_enable);
FAULT("counter-write-takes-edx", "sim:p6,sim:pentium-m", "register.width", "fail",
      "a write sets all 40 bits, and extends no sign", ALTERS(.role = ROLE_COUNTER, RULE(WRITE_LENIENT)));
FAULT("cesr-clocks-ignore-rings", "sim:p5,sim:cyrix", FIELDS, "fail", "clocks count in every ring, even with none set",
      MISREADS(.number = MSR_CESR, .with = SECOND_CLOCKS, .set = SECOND_RINGS));
FAULT("cesr-clocks-dead", "sim:p5", FIELDS, "fail", "the second counter counts no clocks",
      MISREADS(.number = MSR_CESR, .with = SECOND_CLOCKS, .cleared = SECOND_RINGS));
FAULT("cesr-pin-control-stops", "sim:p5", FIELDS, "fail", "the pin control bit stops its counter",
      MISREADS(.number = MSR_CESR, .with = SECOND_PIN_CONTROL, .cleared = SECOND_RINGS));
FAULT("cyrix-serializing", "sim:cyrix", "count.trapped", "warn", "CPUID counts as a branch, as on the Pentium",
      ADDS(BIT(STEP_CPUID), EVENT_BRANCHES, 1));
