#include "host/run/series.h"

#include "host/command.h"
#include "host/nested/nested.h"
#include "host/run/describe.h"
#include "lib/format.h"

static bool take_console(void *context, const char *bytes, size_t size)
{
	struct series *series = context;

	log_saver_feed(series->saver, bytes, size);
	log_reader_feed(series->reader, bytes, size);
	return log_reader_state(series->reader).ended;
}

static struct boot_outcome boot_once(struct series *series, u64 repetition, unsigned resume)
{
	struct guest guest = series->guest;
	g_autoptr(GPtrArray) words = strings_new();

	strings_add(words, guest.options);
	describe_model(series->config, words);
	if (series->repeat > 1)
		strings_addf(words, "host.repeat=%llu/%llu", repetition, series->repeat);
	if (resume)
		strings_addf(words, "resume=%u", resume);

	g_autofree char *options = strings_join(words, " ");

	guest.options = options;
	if (series->config->target->platform->host)
		return nested_boot(series->config, &guest, take_console, series);
	return boot_machine(series->config, &guest, take_console, series);
}

static int run_repetition(struct series *series, u64 repetition)
{
	for (unsigned resume = 0;;) {
		struct boot_outcome outcome = boot_once(series, repetition, resume);
		struct boot_state state = log_reader_state(series->reader);

		if (outcome.end == BOOT_EXITED && state.begun > resume && !state.running)
			format(outcome.why, sizeof(outcome.why), "the machine reset between two experiments");
		log_reader_end_boot(series->reader, outcome.why);
		if (state.ended && outcome.end == BOOT_EXITED)
			return EXIT_PASSED;
		if (outcome.end == BOOT_REFUSED) {
			complain("%s", outcome.why);
			return EXIT_BAD_INPUT;
		}
		log_saver_remark(series->saver, outcome.why);
		if (state.ended)
			series->late_trouble = g_strdup(outcome.why);
		if (state.ended || state.begun <= resume || outcome.end == BOOT_TIMED_OUT) {
			complain("%s%s", outcome.why, outcome.detail);
			return EXIT_ERROR;
		}
		complain("%s%s; booting again for the rest", outcome.why, outcome.detail);
		resume = state.begun;
	}
}

int series_run(struct series *series)
{
	u64 *seed = &series->config->settings.value[SIM_KEY_NOISE];
	int status = EXIT_PASSED;

	for (u64 repetition = 1; repetition <= series->repeat && !status; repetition++) {
		status = run_repetition(series, repetition);
		/* The same seed would give the same boot again. */
		if (*seed && !++*seed)
			*seed = 1;
	}
	return status;
}
