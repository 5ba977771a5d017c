#include "kernel/options.h"

#include "kernel/machine.h"
#include "lib/format.h"
#include "lib/text.h"

static char storage[4096];
static struct {
	const char *name, *value;
} words[128];
static unsigned word_count;

static bool is_space(char c)
{
	return (u8)c <= ' ';
}

static bool is_declared(const char *name)
{
	for_each_registered(options, option)
		if (text_matches(name, option->name))
			return true;
	return false;
}

/* Linux has a resume= too, which names its swap device. */
static bool is_foreign(const char *name, const char *value)
{
	return !is_declared(name) ||
	       (text_equal(name, "resume") && (value[text_until(value, '/')] || value[text_until(value, '=')]));
}

static bool may_be_private(const char *name)
{
	for (const char *c = "/\\:@ "; *c; c++)
		if (name[text_until(name, *c)])
			return true;
	return false;
}

/* Another kernel's options may be left on the line, with its passwords, so their values are not kept. */
static void add_word(char *word, unsigned place)
{
	char *equals = word + text_until(word, '=');
	const char *value = *equals ? equals + 1 : equals;

	*equals = '\0';
	if (!is_foreign(word, value)) {
		words[word_count].name = word;
		words[word_count++].value = value;
	} else if (may_be_private(word)) {
		machine_note("unknown option: word %u of the command line", place);
	} else {
		machine_note("unknown option: %s", word);
	}
}

void options_parse(const char *command_line)
{
	char *to = storage;
	unsigned place = 0;

	if (text_length(command_line) >= sizeof(storage)) {
		machine_refuse("the command line is longer than %zu characters", sizeof(storage) - 1);
		return;
	}
	/* GRUB and SYSLINUX put this first, for a kernel that they take for Linux. */
	if (text_after(command_line, "BOOT_IMAGE="))
		command_line += text_until(command_line, ' ');
	for (const char *from = command_line; *from;) {
		char *word = to;

		if (is_space(*from)) {
			from++;
			continue;
		}
		if (word_count == ARRAY_SIZE(words)) {
			machine_refuse("the command line has more than %zu options", ARRAY_SIZE(words));
			return;
		}
		for (bool quoted = false; *from && (quoted || !is_space(*from)); from++) {
			if (*from == '"')
				quoted = !quoted;
			else
				*to++ = *from;
		}
		*to++ = '\0';
		add_word(word, ++place);
	}
}

const char *option_text(const char *name)
{
	for (unsigned i = word_count; i-- > 0;)
		if (text_equal(words[i].name, name))
			return words[i].value;
	return NULL;
}

u64 option_number(const char *name, u64 usual, u64 least, u64 most)
{
	const char *text = option_text(name);
	u64 value;

	if (!text)
		return usual;
	if (text_to_number(text, text_length(text), &value) && value >= least && value <= most)
		return value;
	machine_refuse("%s=%s: expected a number from %llu to %llu", name, text, least, most);
	return usual;
}

unsigned option_choice(const char *name, const char *const choices[], unsigned count)
{
	const char *text = option_text(name);
	char known[100] = "";

	if (!text)
		return 0;
	for (unsigned i = 0; i < count; i++) {
		if (text_equal(text, choices[i]))
			return i;
		format_append(known, sizeof(known), "%s%s", i ? ", " : "", choices[i]);
	}
	machine_refuse("%s=%s: expected one of %s", name, text, known);
	return 0;
}

bool option_at(unsigned index, const char **name, const char **value)
{
	if (index >= word_count)
		return false;
	*name = words[index].name;
	*value = words[index].value;
	return true;
}
