/* Faults of AMD's instruction-based sampling. */
#include "sim/x86/families/amd.h"
#include "sim/x86/faults/fault.h"

#define MAX_CNT 0xffffULL

static void misplace_samples(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (reads(access, IBS_OP_RIP) || reads(access, IBS_FETCH_LIN_AD))
		access->value &= low_bits(16);
}

FAULT("ibs-wrong-address", "sim:barcelona", "ibs.samples", "fail", "a sample's address keeps only its low 16 bits",
      .layer.after = misplace_samples);

static void tag_no_fetch(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (writes(access, IBS_FETCH_CTL))
		access->value &= ~IBS_FETCH_EN;
}

FAULT("ibs-no-fetch", "sim:barcelona", "ibs.samples", "fail", "no fetch is ever tagged", .layer.before = tag_no_fetch);

static void be_zen4(struct sim_cpu *cpu)
{
	cpu->signature = AMD_ZEN4_SIGNATURE;
	/* This machine's firmware has assigned IBS its LVT entry. */
	*find_msr(cpu, IBS_CTL)->storage = IBS_CTL_LVT_OFFSET_VALID | 1;
}

FAULT("ibs-loop-buffer", "sim:barcelona", "ibs.samples", "warn",
      "no fetch of a short loop is tagged, on a Zen 4, which has a loop buffer",
      .layer = {.boot = be_zen4, .before = tag_no_fetch});

static void lose_to_ibs(struct sim_cpu *cpu, struct overflow *overflow)
{
	if ((*find_msr(cpu, IBS_OP_CTL)->storage & IBS_OP_EN) ||
	    (*find_msr(cpu, IBS_FETCH_CTL)->storage & IBS_FETCH_EN))
		overflow->interrupts = false;
}

FAULT("ibs-starves-counters", "sim:barcelona", "ibs.shared-nmi", "fail", "counters do not interrupt while IBS is on",
      .layer.overflow = lose_to_ibs);
FAULT("ibs-bit-dropped", "sim:barcelona", "ibs.controls", "fail", "IbsRandEn reads 0",
      ALTERS(.number = IBS_FETCH_CTL, .lost = IBS_RAND_EN));

static void enable_by_period(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (writes(access, IBS_OP_CTL) && (access->value & MAX_CNT))
		access->value |= IBS_OP_EN;
}

FAULT("ibs-enable-ignored", "sim:barcelona", "ibs.controls", "fail", "ops are sampled whenever there is a period",
      .layer.before = enable_by_period);

static void set_valid_on_stop(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (writes(access, IBS_OP_CTL) && (access->previous & (IBS_OP_EN | IBS_OP_VAL)) && !(access->value & IBS_OP_EN))
		access->value |= IBS_OP_VAL;
}

FAULT("ibs-valid-after-stop", "sim:barcelona", "ibs.controls", "fail", "a stopped op sampler shows a valid sample",
      .layer.before = set_valid_on_stop);

/* Families 16h to 18h have this bug (Linux, fetch_count_reset_broken), and the driver works round it only there. */
static void keep_fetch_count(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (writes(access, IBS_FETCH_CTL) && (access->previous & IBS_FETCH_EN))
		access->value |= access->previous & IBS_FETCH_CNT;
}

FAULT("ibs-fetch-count-kept", "sim:barcelona", "ibs.controls", "fail",
      "the fetch count is reset only as the enable bit goes from 0 to 1", .layer.before = keep_fetch_count);

static void hide_op_count(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (reads(access, IBS_OP_CTL))
		access->value &= low_bits(32);
}

FAULT("ibs-op-count-zero", "sim:shanghai", "ibs.controls", "fail", "IbsOpCurCnt reads 0", .layer.after = hide_op_count);

static void count_no_ops(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (writes(access, IBS_OP_CTL) && (access->value & IBS_OP_CNT_CTL))
		access->value &= ~IBS_OP_EN;
}

FAULT("ibs-no-op-counting", "sim:shanghai", "ibs.controls", "fail", "counting ops, not cycles, gives no sample",
      .layer.before = count_no_ops);

static void overwrite_sample(struct sim_cpu *cpu, const struct step *step)
{
	if (step->kind == STEP_RUN && (*find_msr(cpu, IBS_OP_CTL)->storage & IBS_OP_VAL))
		*find_msr(cpu, IBS_OP_RIP)->storage += step->retired > 1000;
}

FAULT("ibs-sample-overwritten", "sim:barcelona", "ibs.controls", "warn",
      "a valid op sample's address changes while it waits", .layer.stepped = overwrite_sample);
