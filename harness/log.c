#include "harness/log.h"

#include "harness/experiment.h"
#include "kernel/console.h"
#include "kernel/machine.h"
#include "kernel/time.h"
#include "lib/format.h"
#include "lib/random.h"
#include "lib/text.h"

/* Identity keys share a record up to this length, which keeps lines readable. */
#define MACHINE_LINE 140
#define ROUNDS_PER_PROGRESS 250

static struct record_stream stream;
static u32 boot_id;
static unsigned tap_tests;
static u64 ticks_sending, bytes_sent;

static void send_line(const char *text)
{
	u64 start = ticks_now();

	console_line(text);
	ticks_sending += ticks_now() - start;
	bytes_sent += text_length(text) + 2;
	for_each_registered(log_listeners, listener)
		if (listener->line)
			listener->line(text);
}

unsigned log_longest_seconds(void)
{
	return (unsigned)(ticks_sending / MAX(bytes_sent, 1) * RECORD_MAX / MAX(ticks_per_second, 1));
}

void log_send(struct record *record)
{
	record_finish(record, &stream);
	send_line(record->text);
}

void log_start(unsigned resume)
{
	u64 seed = ticks_now() ^ (machine.clock << 32) ^ resume;
	struct record record;

	boot_id = (u32)random_next(&seed);
	send_line("TAP version 13");
	record_begin(&record, &stream, "barepmu start");
	record_addf(&record, "format", "%u", LOG_FORMAT);
	record_addf(&record, "boot", "%08x", boot_id);
	if (resume)
		record_addf(&record, "resume", "%u", resume);
	log_send(&record);
}

bool log_remarks(void)
{
	struct record record;
	struct remark remark;
	bool refused = false, open = false;

	while (machine_take_remark(&remark)) {
		if (open && (!remark.key || record.length + text_length(remark.text) > MACHINE_LINE)) {
			log_send(&record);
			open = false;
		}
		if (!open)
			record_begin(&record, &stream,
				     remark.key			  ? "machine"
				     : remark.kind == REMARK_NOTE ? "note"
								  : "refused");
		record_add(&record, remark.key, remark.text);
		open = remark.key != NULL;
		if (!open)
			log_send(&record);
		refused |= remark.kind == REMARK_REFUSAL;
	}
	if (open)
		log_send(&record);
	return refused;
}

void log_begin_of(struct record *record, const char *kind, const struct trial *t)
{
	record_begin(record, &stream, kind);
	record_add(record, NULL, t->experiment->name);
	record_addf(record, NULL, "%u", t->cpu);
}

void log_add_bearing(struct record *record, unsigned bears)
{
	static const char *const bearings[] = {"counting", "sampling", "replay"};
	char text[32] = "";

	for (unsigned i = 0; i < ARRAY_SIZE(bearings); i++)
		if (bears & BIT(i))
			format_append(text, sizeof(text), "%s%s", text[0] ? "," : "", bearings[i]);
	record_add(record, "bears", bears ? text : "none");
}

void log_trial_begin(const struct trial *t, unsigned number)
{
	struct record record;

	log_begin_of(&record, "begin", t);
	record_addf(&record, "n", "%u", number);
	if (t->experiment->bears)
		log_add_bearing(&record, t->experiment->bears);
	log_send(&record);
}

/* A name or a reason may come from a script, and must not be able to start a TAP directive or a record. */
static void append_for_tap(char *line, size_t size, const char *text)
{
	for (; *text; text++)
		format_append(line, size, "%c", record_plain_character(*text) && *text != '#' ? *text : '?');
}

static void send_tap_test(enum status status, const char *name, unsigned cpu, const char *reason)
{
	char line[300];

	format(line, sizeof(line), "%s %u - ", status >= STATUS_FAIL ? "not ok" : "ok", ++tap_tests);
	append_for_tap(line, sizeof(line), name);
	if (cpu)
		format_append(line, sizeof(line), " on CPU %u", cpu);
	if (status == STATUS_SKIP) {
		format_append(line, sizeof(line), " # SKIP ");
		append_for_tap(line, sizeof(line), reason);
	}
	send_line(line);
}

void log_trial_result(const struct trial *t)
{
	struct record record;

	log_begin_of(&record, "result", t);
	record_add(&record, NULL, status_name(t->status));
	if (t->status == STATUS_SKIP || t->status == STATUS_ERROR)
		record_add(&record, "reason", t->reason);
	log_send(&record);
	send_tap_test(t->cut_short && t->status < STATUS_FAIL ? STATUS_SKIP : t->status, t->experiment->name, t->cpu,
		      t->reason);
	for_each_registered(log_listeners, listener)
		if (listener->result)
			listener->result(t);
}

void log_tell_metric(const struct trial *t, const char *name, const char *unit, s64 median)
{
	for_each_registered(log_listeners, listener)
		if (listener->metric)
			listener->metric(t, name, unit, median);
}

void log_progress(const struct trial *t, u64 rounds)
{
	struct record record;

	if (!rounds || rounds % ROUNDS_PER_PROGRESS)
		return;
	log_begin_of(&record, "progress", t);
	record_addf(&record, "rounds", "%llu", rounds);
	log_send(&record);
}

void log_crash(uintptr_t address)
{
	/* lld's note for --build-id=fast has 16 bytes of header and then 8 of hash. */
	extern const u8 image_start[], build_id_note[];
	struct record record;
	u64 id = 0;

	for (unsigned i = 16; i < 24; i++)
		id = id << 8 | build_id_note[i];
	record_begin(&record, &stream, "crash");
	record_addf(&record, "at", "%#lx", (unsigned long)address);
	record_addf(&record, "base", "%#lx", (unsigned long)image_start);
	record_addf(&record, "image", "%016llx", id);
	log_send(&record);
}

void log_statement(const struct trial *t, const char *check, enum status status, unsigned line, const char *statement,
		   const char *why)
{
	struct record record;

	log_begin_of(&record, "statement", t);
	record_add(&record, NULL, check);
	record_add(&record, NULL, status_name(status));
	record_add(&record, NULL, statement);
	record_addf(&record, "line", "%u", line);
	if (*why)
		record_add(&record, "why", why);
	log_send(&record);
}

void log_reboot(void)
{
	struct record record;

	record_begin(&record, &stream, "reboot");
	log_send(&record);
}

void log_end(enum status verdict)
{
	struct record record;
	char plan[16];

	/* An error outside any experiment must reach a TAP consumer too. */
	if (verdict == STATUS_ERROR)
		send_tap_test(verdict, "the run as a whole", 0, "");
	format(plan, sizeof(plan), "1..%u", tap_tests);
	send_line(plan);
	record_begin(&record, &stream, "barepmu end");
	record_addf(&record, "boot", "%08x", boot_id);
	record_add(&record, "verdict", status_name(verdict));
	record_addf(&record, "records", "%u", stream.count + 1);
	record_addf(&record, "digest", "%08x", stream.digest);
	log_send(&record);
	for_each_registered(log_listeners, listener)
		if (listener->end)
			listener->end(verdict);
}
