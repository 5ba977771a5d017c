/* Rebuilds, from what the log says of its own options, the command that runs one experiment alone. */
#include <ctype.h>
#include <string.h>

#include "host/report/report.h"
#include "lib/text.h"

#define LONGEST_COMMAND 8190
#define PLAIN_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.,:=/_+-"

/* People paste this command, and its words come from a log that anyone may have written. */
static void put_word(GString *out, const char *word)
{
	g_autofree char *quoted = g_shell_quote(word);

	g_string_append_printf(out, " %s", *word && !word[strspn(word, PLAIN_IN_SHELL)] ? word : quoted);
}

static void put_option(GString *out, const char *option, const char *value)
{
	if (*value) {
		put_word(out, option);
		put_word(out, value);
	}
}

/* Undoes add_exact() of host/run/describe.c. A line's end becomes the \n that --asm takes for one. */
static const char *exact_text(const struct report *report, const char *key)
{
	const char *from = run_machine(report->run, key);
	char *text = arena_copy(report->arena, from, strlen(from)), *to = text;

	while (*from) {
		bool escaped = *from == '%' && isxdigit((u8)from[1]) && isxdigit((u8)from[2]);
		int byte = escaped ? g_ascii_xdigit_value(from[1]) * 16 + g_ascii_xdigit_value(from[2]) : 0;

		if (byte == '\n' || byte == '\t')
			to = stpcpy(to, byte == '\n' ? "\\n" : "\\t");
		else if (byte >= ' ' && byte <= '~')
			*to++ = (char)byte;
		else
			to = mempcpy(to, from, escaped ? 3 : 1);
		from += escaped ? 3 : 1;
	}
	*to = '\0';
	return text;
}

static bool is_from_shortcut(const struct run *run, const char *experiment)
{
	return (!strcmp(experiment, "script.count") && *run_machine(run, "host.count")) ||
	       (!strcmp(experiment, "script.time") && *run_machine(run, "host.time"));
}

/* The kernel options that the user added. The target's own come before end=. */
static char *appended_options(const struct run *run)
{
	static const char *const automatic[] = {"run=", "end=", "resume=", "host.", "sim."};
	g_autoptr(GPtrArray) kept = strings_new();
	const char *options = run_machine(run, "options"), *ending = strstr(options, " end=");
	g_autoptr(GPtrArray) words = strings_split(ending && !text_after(options, "end=") ? ending : options, " ");

	for_each_string(word, words) {
		bool keep = strchr(word, '=');

		for (size_t j = 0; j < ARRAY_SIZE(automatic); j++)
			keep &= !text_after(word, automatic[j]);
		if (keep)
			strings_add(kept, word);
	}
	return strings_join(kept, " ");
}

static void put_shortcut(GString *out, const struct report *report, const char *experiment)
{
	g_autoptr(GPtrArray) parameters = strings_split(exact_text(report, "host.param"), "\\");

	if (!strcmp(experiment, "script.count"))
		put_option(out, "--count", exact_text(report, "host.count"));
	else
		put_word(out, "--time");
	if (*run_machine(report->run, "host.user"))
		put_word(out, "--user");
	put_option(out, "--init", exact_text(report, "host.init"));
	put_option(out, "--unroll", run_machine(report->run, "host.unroll"));
	for_each_string(parameter, parameters)
		put_option(out, "--param", parameter);
	put_word(out, "--asm");
	put_word(out, exact_text(report, "host.asm"));
}

static void put_selection(GString *out, const struct run *run, const char *experiment)
{
	g_autoptr(GPtrArray) scripts = strings_new();

	if (text_after(experiment, "script."))
		strings_add_split(scripts, run_machine(run, "host.scripts"), ",");
	for_each_string(script, scripts)
		put_word(out, script);
	if (scripts->len != 1)
		put_word(out, experiment);
}

static void put_qemu_arguments(GString *out, const struct report *report)
{
	g_autoptr(GPtrArray) words = strings_split(exact_text(report, "host.qemu-arguments"), " ");

	if (words->len)
		put_word(out, "--");
	for_each_string(word, words)
		put_word(out, word);
}

static void put_command(GString *out, const struct report *report, const char *experiment)
{
	const struct run *run = report->run;
	g_autofree char *appended = appended_options(run);

	put_option(out, "--target", run_machine(run, "host.target"));
	put_option(out, "--cpuid", exact_text(report, "host.cpuid"));
	put_option(out, "--set", run_machine(run, "host.set"));
	put_option(out, "--fault", run_machine(run, "host.fault"));
	put_option(out, "--cpus", run_machine(run, "host.cpus"));
	put_option(out, "--pin", run_machine(run, "host.pin"));
	put_option(out, "--qemu", exact_text(report, "host.qemu-from"));
	put_option(out, "--host-kernel", run_machine(run, "host.kernel-from"));
	for_each_item(pair, run->machine)
		if (text_after(pair->key, "host.append-"))
			put_option(out, "--host-append", pair->value);
	if (*run_machine(run, "host.migrate"))
		put_word(out, "--migrate");
	/* Any boot of a series may have been the one that failed, and each has its own seed. */
	if (run->pooled > 1)
		put_option(out, "--repeat", arena_print(report->arena, "%u", run->pooled));
	put_option(out, "--append", appended);
	if (is_from_shortcut(run, experiment))
		put_shortcut(out, report, experiment);
	else
		put_selection(out, run, experiment);
	put_qemu_arguments(out, report);
}

const char *report_rerun(const struct report *report, const struct experiment *experiment)
{
	if (text_after(experiment->name, "script.") && !*run_machine(report->run, "host.scripts") &&
	    !is_from_shortcut(report->run, experiment->name))
		return "run its script again";
	if (!*run_machine(report->run, "host.target"))
		return arena_print(report->arena, "boot with run=%s", experiment->name);
	GString *command = g_string_new("barepmu run");

	put_command(command, report, experiment->name);
	return arena_keep(report->arena, g_string_free(g_string_truncate(command, LONGEST_COMMAND), false));
}
