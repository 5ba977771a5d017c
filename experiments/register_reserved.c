/*
 * Accesses fault where this vendor's hardware faults, and only there.
 *
 * register.reserved:
 * 1. Set each reserved bit of each register. Expect a fault or, where the vendor ignores the bit, that it is dropped.
 * 2. Write the lowest and the highest reserved bit, each together with valid ones. Expect a fault that changes nothing.
 * 3. Write each read-only register. Expect it to keep its value, and a fault unless the vendor ignores the write.
 *
 * register.absent gives every register a value, and then reads those of other PMU versions and those past the last
 * counter, and expects a fault. The other vendor's registers may also read 0.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2, for its bits and registers; the other drivers name their own. Linux's
 * kvm_pmu_set_msr() and intel_is_valid_msr() show the rules, and that Intel faults where AMD ignores the write.
 */
#include "experiments/register_state.h"
#include "harness/experiment.h"

static const char *check_name(struct trial *t, const struct pmu_register *reg)
{
	if (reg->unconfirmed)
		check_advise(t, reg->kind,
			     "An access that we expect to fault does not. Software that probes this way may find what "
			     "is not there.");
	return reg->kind;
}

static void set_bit(struct trial *t, const struct pmu_register *reg, unsigned bit)
{
	bool sets_status = reg->number == t->pmu->global_status_set;
	u64 idle = reg->access == REGISTER_READ_WRITE ? register_idle_value(reg) : 0, seen;
	fault_code fault = register_try_write(reg->number, idle | BIT(bit));

	trial_case(t, .reg = reg, VALUE(BIT(bit)));
	trial_label(t, "%s bit %u", reg->name, bit);
	if (reg->tolerated & BIT(bit))
		check_faults(t, "harmless-bits", fault, false);
	else
		check_faults(t, reg->doubtful & BIT(bit) ? "unconfirmed-bits" : check_name(t, reg), fault, true);
	if (fault)
		return;
	if (reg->lenient && (sets_status || reg->access == REGISTER_READ_WRITE) &&
	    !register_try_read(sets_status ? t->pmu->global_status : reg->number, &seen))
		check_bits(t, "dropped", seen & BIT(bit), 0);
	control_try_write(reg, reg->number, idle);
	/* A write of 0 to the register that sets status bits clears nothing, so we clear the bit. */
	if (sets_status)
		register_try_write(t->pmu->global_status_clear, BIT(bit));
}

static void refuse_among_valid_bits(struct trial *t, const struct pmu_register *reg, u64 bit)
{
	u64 idle = register_idle_value(reg), ours = register_our_bits(reg);
	u64 value = (idle ^ register_harmless_bits(reg)) | bit;
	fault_code fault = register_try_write(reg->number, value);

	trial_case(t, .reg = reg, VALUE(value));
	check_faults(t, check_name(t, reg), fault, true);
	if (fault)
		check_bits(t, "refusal-changes-nothing", register_read(reg->number) & (ours | bit),
			   idle & (ours | bit));
	register_write(reg->number, idle);
}

static void write_read_only(struct trial *t, const struct pmu_register *reg)
{
	u64 before = register_read(reg->number), values[] = {0, before, before ^ 1};

	for (unsigned i = 0; i < ARRAY_SIZE(values); i++) {
		fault_code fault = register_try_write(reg->number, values[i]);

		trial_case(t, .reg = reg, .access = "write");
		trial_label(t, "a write of %#llx to %s", values[i], reg->name);
		check_faults(t, reg->lenient ? "harmless-bits" : check_name(t, reg), fault, !reg->lenient);
		t->doubt = reg->doubtful == ~0ULL ? "A write changes a read-only register, which Linux does not use."
						  : NULL;
		check_bits(t, "read-only", register_read(reg->number), before);
		t->doubt = NULL;
		if (!fault)
			register_try_write(reg->number, before);
	}
}

static void reserved(struct trial *t)
{
	bool documented = false;

	check_advise(t, "unconfirmed-bits",
		     "A bit that nothing advertises is accepted. Software that probes this way may find what is not "
		     "there.");
	check_advise(
		t, "harmless-bits",
		"A write that hardware ignores or accepts faults here. Linux avoids it; other software may crash.");
	check_advise(t, "dropped", "A reserved bit is kept, so software may take it for a counter that is not there.");
	check_explain(t, "read-only", "A write changes a read-only register, so what the PMU reports can be false.");
	for_each_register(t->pmu, reg) {
		u64 sure = reg->reserved & ~reg->doubtful;

		/* A register that is missing altogether is for other experiments to report. */
		if (reg->held == ~0ULL || reg->boot_fault ||
		    (reg->access == REGISTER_WRITE_ONLY && register_try_write(reg->number, 0)))
			continue;
		documented |= reg->reserved || reg->tolerated || reg->access == REGISTER_READ_ONLY;
		for (unsigned bit = 0; bit < 64; bit++)
			if ((reg->reserved | reg->tolerated) & BIT(bit))
				set_bit(t, reg, bit);
		if (sure && register_our_bits(reg)) {
			refuse_among_valid_bits(t, reg, sure & -sure);
			refuse_among_valid_bits(t, reg, BIT(63 - __builtin_clzll(sure)));
		}
		if (reg->access == REGISTER_READ_ONLY)
			write_read_only(t, reg);
	}
	if (!documented)
		trial_skip(t, "no fault is documented for this PMU's reserved bits");
}

/* A write to a register that is not ours could do harm, so these are only read. */
static void absent(struct trial *t)
{
	bool any = false;

	check_advise(t, "other-vendor",
		     "A register of the other vendor's PMU shows this one's state. Software that probes for it will "
		     "take the wrong driver.");
	register_state_fill(t->pmu);
	for_each_register(t->pmu, reg) {
		u64 value = 0;

		if (reg->access != REGISTER_ABSENT)
			continue;
		fault_code fault = register_try_read(reg->number, &value);

		any = true;
		trial_case(t, .reg = reg);
		if (!reg->lenient)
			check_faults(t, check_name(t, reg), fault, true);
		else if (fault)
			check_that(t, reg->kind, true, "a fault, or 0", "%s", fault_name(fault));
		else
			check_that(t, reg->kind, !value, "a fault, or 0", "%#llx", value);
	}
	if (!any)
		trial_skip(t, "this PMU has every register of its family");
}

EXPERIMENT("register.reserved", reserved, "Reserved bits fault where the hardware faults, and only there",
	   .needs = PMU_COUNTS,
	   .meaning = "Faults differ from this vendor's hardware. A kernel that works on one may crash on the other.");
EXPERIMENT(
	"register.absent", absent, "Registers of other versions, and past the last counter, fault", .needs = PMU_COUNTS,
	.meaning =
		"A register that is not advertised answers. Software that probes for it will use what is not there.");
