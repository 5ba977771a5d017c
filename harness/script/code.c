#include "harness/script/code.h"

#include "harness/journal.h"
#include "harness/place.h"
#include "harness/script/arch.h"
#include "kernel/cpu.h"
#include "kernel/time.h"
#include "lib/format.h"
#include "lib/memory.h"
#include "lib/script/module.h"
#include "pmu/counter.h"
#include "pmu/counter_math.h"

#define PAGE 4096UL
#define SCRATCH_SIZE (1UL << 20)
#define GAP_SIZE (16 * PAGE)
#define SCRATCH_STRIDE (GAP_SIZE + SCRATCH_SIZE)
#define SCRATCH_TOTAL (CODE_SCRATCH_AREAS * SCRATCH_STRIDE + GAP_SIZE)
/* A slot starts with a page for its way in, and its way out may need another. */
#define SLOT_SLACK (3 * PAGE)
#define USUAL_ROOM (64 * PAGE)
#define LARGEST_ROOM (4UL * SCRIPT_MAX_CODE_BYTES + CODE_SLOTS * SLOT_SLACK)

struct code_frame code_frame;

static u8 *scratch, *room;
static size_t room_size;
static bool scratch_used;
static struct code_registers first_registers;
static struct script_code init_code, main_code;
static char point[SCRIPT_MAX_LABEL + 1];
static bool journalled;

static struct slot {
	u8 *start;
	size_t size;
	const void *entry;
} slots[CODE_SLOTS];

static bool take_room(size_t size)
{
	u8 *taken = size <= room_size ? NULL : memory_take(size);

	if (taken) {
		room = taken;
		room_size = size;
		guard_admit(room, size);
	}
	return size <= room_size;
}

/* Where the gaps stay writable, they only keep a short overrun from doing harm. */
__attribute__((weak)) void code_protect(u8 *start, size_t size) /* NOLINT(readability-non-const-parameter) */
{
	(void)start, (void)size;
}

static u8 *scratch_area(unsigned area)
{
	return scratch + area * SCRATCH_STRIDE + GAP_SIZE;
}

static bool name_statement(uintptr_t address, char *text, size_t size)
{
	for (enum code_slot slot = 0; slot < CODE_SLOTS; slot++) {
		const struct script_code *code = slot == CODE_INIT ? &init_code : &main_code;
		size_t offset = address - (uintptr_t)slots[slot].start, length;

		if (offset >= slots[slot].size)
			continue;

		const char *statement = script_code_statement(code, offset % code->size, &length);

		format(text, size, "'%.*s', byte %zu of the %s", (int)length, statement, offset % code->size,
		       slot == CODE_INIT ? "init" : "code");
		if (offset >= code->size)
			format_append(text, size, ", in copy %zu", offset / code->size + 1);
		return true;
	}
	return false;
}

static void append_point(char *text, size_t size)
{
	if (*point)
		format_append(text, size, ", with %s", point);
}

static bool name_place(uintptr_t address, char *text, size_t size)
{
	bool named = name_statement(address, text, size);

	if (named)
		append_point(text, size);
	return named;
}

/* This takes too long to leave until the first asm(), when the script may have counters running. */
void script_code_start(const struct script_program *program)
{
	if (program->has_code && !scratch && take_room(USUAL_ROOM) && (scratch = memory_take(SCRATCH_TOTAL)))
		for (unsigned area = 0; area <= CODE_SCRATCH_AREAS; area++)
			code_protect(scratch_area(area) - GAP_SIZE, GAP_SIZE);
	for (unsigned area = 0; area < CODE_SCRATCH_AREAS && scratch_used; area++)
		memset(scratch_area(area), 0, SCRATCH_SIZE);
	scratch_used = false;
	code_frame.out = first_registers = (struct code_registers){0};
	for (unsigned area = 0; area < CODE_SCRATCH_AREAS && scratch; area++)
		code_set_register(code_scratch_registers[area], (uintptr_t)scratch_area(area) + SCRATCH_SIZE / 2);
	code_reset_vectors();
	place_set_namer(name_place);
}

void code_set_register(u32 number, u64 value)
{
	first_registers.general[number] = (unsigned long)value;
}

static void keep_if_written(u32 number, bool written)
{
	if (written)
		journal_keep(number);
}

static bool unpack(const struct script_workload *workload, struct script_code *code)
{
	*code = (struct script_code){0};
	return !workload->code || script_code_read(workload->code, workload->code_size, code);
}

enum script_outcome code_choose(struct script_job *job, const struct script_measurement *request,
				struct script_reply *reply)
{
	u64 copies = MAX(request->copies, 1);

	memset(slots, 0, sizeof(slots));
	if (!unpack(&request->workload, &main_code) || !unpack(&request->init, &init_code))
		return script_decline(reply, SCRIPT_REFUSED, "this asm() was assembled by another version of barepmu");
	if (copies > SCRIPT_MAX_CODE_BYTES / MAX(main_code.size, 1))
		return script_decline(reply, SCRIPT_REFUSED, "%llu copies of %zu bytes pass the limit of 1 MiB", copies,
				      main_code.size);

	size_t needed = init_code.size + 3 * MAX((size_t)copies * main_code.size, PAGE) + CODE_SLOTS * SLOT_SLACK;

	if (!scratch || !take_room(needed <= USUAL_ROOM ? USUAL_ROOM : LARGEST_ROOM))
		return script_decline(reply, SCRIPT_BROKEN,
				      "this asm() needs %lu KiB of memory, which the machine lacks",
				      (scratch ? LARGEST_ROOM : SCRATCH_TOTAL + USUAL_ROOM) / 1024);
	scratch_used = true;
	job->code = (struct code_bytes){main_code.bytes, main_code.size};
	format(point, sizeof(point), "%s", request->point ? request->point : "");
	journalled = false;
	if (init_code.size)
		code_place(job, CODE_INIT, 1, true);
	return SCRIPT_DONE;
}

const void *code_place(const struct script_job *job, enum code_slot slot, unsigned copies, bool keeps_registers)
{
	const struct script_code *code = slot == CODE_INIT ? &init_code : &main_code;
	u8 *start = room + PAGE;

	for (const struct slot *earlier = slots; earlier < slots + slot; earlier++)
		if (earlier->start)
			start = earlier->start + earlier->size / PAGE * PAGE + SLOT_SLACK;
	for (size_t copy = 0; copy < copies; copy++)
		memcpy(start + copy * code->size, code->bytes, code->size);

	struct code_bytes wrapped = code_wrap(start, copies * code->size, job->work.user, keeps_registers);

	code_finish((u8 *)wrapped.bytes, wrapped.size);
	slots[slot] = (struct slot){start, copies * code->size, wrapped.bytes};
	return wrapped.bytes;
}

static void run_placed(const struct script_job *job, const void *placed, counter_set counters)
{
	workload_run_counted(&(struct workload){.code = placed}, 1, counters, job->work.user);
}

/* Which register the code writes may depend on the registers that it starts with. */
static void keep_what_is_written(const struct script_code *code)
{
	if (!journalled)
		script_each_register_in(code->bytes, code->size, code_frame.in.general, keep_if_written);
}

void code_ready(const struct script_job *job)
{
	if (!job->code.bytes)
		return;
	trial_progress(job->t);
	code_reset_vectors();
	code_frame.in = first_registers;
	if (init_code.size) {
		keep_what_is_written(&init_code);
		run_placed(job, slots[CODE_INIT].entry, 0);
		code_frame.in = code_frame.out;
	}
	keep_what_is_written(&main_code);
	journalled = true;
}

/* A counter that cannot be stopped counts this path too, so every run must take the same one. */
__attribute__((noinline)) s64 code_count(const struct script_job *job, const void *placed)
{
	code_ready(job);

	u64 before = pmu_read(job->counter);

	run_placed(job, placed, job->work.counters);
	return counter_gain(before, pmu_read(job->counter), job->counter->width);
}

/* The clock is read in ring 0, so the way to ring 3 and back is part of the window. */
__attribute__((noinline)) s64 code_time(const struct script_job *job, const void *placed)
{
	code_ready(job);
	code_fence();

	u64 start = ticks_now();

	code_fence();
	run_placed(job, placed, 0);
	code_fence();
	return (s64)(ticks_now() - start);
}

const char *code_fault_text(const struct script_job *job, const struct abort_reason *aborted)
{
	static char text[sizeof(((struct script_reply *)NULL)->why)];

	if (!job->code.bytes)
		return abort_fault_text(aborted);

	size_t length = format(text, sizeof(text), "%s at ", fault_name(aborted->fault));

	if (!name_statement(aborted->address, text + length, sizeof(text) - length))
		format_append(text, sizeof(text), "%#lx", (unsigned long)aborted->address);
	/* The top of the stack and the link register start as 0. */
	if (!aborted->address)
		format_append(text, sizeof(text), ", where a return leads: the code must run off its last instruction");
	abort_append_refusal(aborted, text, sizeof(text));
	append_point(text, sizeof(text));
	return text;
}
