#include "host/target/kernel_options.h"

#include <ctype.h>
#include <string.h>

#include "host/command.h"
#include "host/support/suggest.h"
#include "lib/text.h"
#include "lib/uart.h"

static bool split(GPtrArray *words, const char *text)
{
	g_autoptr(GString) word = g_string_new(NULL);
	bool quoted = false;

	for (const char *at = text;; at++) {
		if (*at == '"') {
			quoted = !quoted;
		} else if (*at && (quoted || (u8)*at > ' ')) {
			g_string_append_c(word, *at);
		} else if (word->len) {
			strings_add(words, word->str);
			g_string_truncate(word, 0);
		}
		if (!*at)
			break;
	}
	if (quoted)
		complain("--append %s: a \" is not closed", text);
	return !quoted;
}

static const struct catalog_entry *find_option(const struct catalog *catalog, const char *name)
{
	g_autoptr(GPtrArray) names = strings_new();

	for_each_entry(entry, catalog, "option")
		if (text_matches(name, entry->name))
			return entry;
	catalog_names(catalog, "option", names);
	g_autofree char *suggestion = did_you_mean(name, names);

	complain("--append: the kernel has no option '%s'.%s", name, suggestion);
	return NULL;
}

static bool is_number_list(const char *value)
{
	for (u64 number;; value++) {
		size_t length = text_until(value, ',');

		if (!text_to_number(value, length, &number))
			return false;
		value += length;
		if (!*value)
			return true;
	}
}

/* The forms are those of OPTION in kernel/options.h. */
static bool has_form(const char *value, const char *form)
{
	const char *dots = strstr(form, "..");
	u64 number, least, most;
	bool is_number = text_to_number(value, strlen(value), &number);

	if (!strcmp(form, "N"))
		return is_number;
	if (!strcmp(form, "N,..."))
		return is_number_list(value);
	if (dots && text_to_number(form, (size_t)(dots - form), &least) &&
	    text_to_number(dots + 2, strlen(dots + 2), &most))
		return is_number && number >= least && number <= most;
	return isupper(*form) || !strcmp(value, form);
}

static bool check_forms(const struct catalog_entry *option, const char *value)
{
	bool good = false;
	g_autoptr(GPtrArray) forms = strings_split(option->fields[0], "|");

	for_each_string(form, forms)
		good |= has_form(value, form);
	if (!good)
		complain("--append %s=%s: expected %s", option->name, value, option->fields[0]);
	return good;
}

static bool check_console(const char *value)
{
	enum console_choice choice;
	struct uart uart;
	const char *mistake = uart_parse(value, &choice, &uart);

	if (mistake)
		complain("--append console=%s: %s", value, mistake);
	return !mistake;
}

static bool check_globs(const char *value, const struct catalog *catalog, const struct selection *selection)
{
	bool good = true, sets_aside = selection->scripts.module;

	for (const char *at = value; good && at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
		g_autofree char *glob = g_strndup(at, text_until(at, ','));
		bool chooses_script = selection_has_script(selection, glob);

		good = chooses_script || catalog_check_glob(catalog, glob);
		sets_aside &= !chooses_script;
	}
	if (!good || (!sets_aside && !selection->globs->len))
		return good;
	complain("--append run=%s would take the place of the experiments and scripts named. Name them all as "
		 "arguments.",
		 value);
	return false;
}

static bool check_word(const char *word, const struct catalog *catalog, const struct selection *selection)
{
	size_t length = text_until(word, '=');
	g_autofree char *name = g_strndup(word, length);
	const char *value = word + length + (word[length] == '=');
	const struct catalog_entry *option = find_option(catalog, name);

	if (!option)
		return false;
	if (!strcmp(option->name, "run"))
		return check_globs(value, catalog, selection);
	if (!strcmp(option->name, "skip")) {
		complain("--append %s: write --skip %s, which is checked", word, value);
		return false;
	}
	return text_after(option->fields[0], "PLACE") ? check_console(value) : check_forms(option, value);
}

bool kernel_options_check(struct selection *selection, GPtrArray *texts, const struct catalog *catalog)
{
	bool good = true;

	for_each_string(text, texts)
		good = good && split(selection->appended, text);
	for_each_string(word, selection->appended)
		good = good && check_word(word, catalog, selection);
	return good;
}

char *kernel_options_join(GPtrArray *words)
{
	g_autoptr(GPtrArray) quoted = strings_new();

	for_each_string(word, words)
		strings_addf(quoted, strchr(word, ' ') ? "\"%s\"" : "%s", word);
	return strings_join(quoted, " ");
}
