#include "lib/script/event.h"

#include "lib/events.h"
#include "lib/format.h"
#include "lib/script/suggest.h"
#include "lib/text.h"

/* USR, OS, INT and EN, which the driver sets. */
#define SELECT_CONTROLS (BIT(16) | BIT(17) | BIT(20) | BIT(22))

#define AS_NAME(id, name, summary) (name),

const char *const script_pmu_names[] = {
	"intel-arch", "amd",	 "p5",	   "cyrix",   "winchip",   "p6",      "p6-mobile",
	"netburst",   "zhaoxin", "power4", "ppc970",  "power5",	   "power5+", "power6",
	"power7",     "power8",	 "power9", "power10", "arm-pmuv3", "none",    NULL,
};

static const char *const portable_events[] = {EVENTS(AS_NAME) NULL};

static const struct term {
	const char *name;
	unsigned shift, width;
} terms[] = {
	{"event", 0, 64}, {"umask", 8, 8},  {"edge", 18, 1},	 {"any", 21, 1},   {"inv", 23, 1},
	{"cmask", 24, 8}, {"in_tx", 32, 1}, {"in_tx_cp", 33, 1}, {"escr", 32, 32}, {"cccr", 0, 32},
};

/* Bits for the last two terms, which stand alone. */
#define NETBURST_TERMS (3ULL << (ARRAY_SIZE(terms) - 2))
#define ESCR_USER (5ULL << 32)
#define ESCR_KERNEL (0xaULL << 32)

struct parser {
	const char *pmu;
	struct script_event *event;
	char *why;
	size_t why_size;
};

static PRINTF_LIKE(2, 3) bool refuse(const struct parser *parser, const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	format_list(parser->why, parser->why_size, pattern, arguments);
	va_end(arguments);
	return false;
}

static size_t length_before(const char *text, const char *stops)
{
	size_t length = text_length(text);

	for (; *stops; stops++)
		length = MIN(length, text_until(text, *stops));
	return length;
}

static size_t word_length(const char *text)
{
	size_t length = 0;

	while (text[length] && text[length] != '=' && text[length] != ',' && text[length] != ':' && text[length] != '/')
		length++;
	return length;
}

static const struct term *find_term(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(terms); i++)
		if (text_span_equal(text, word_length(text), terms[i].name))
			return &terms[i];
	return NULL;
}

bool script_pmu_has_selectors(const char *pmu)
{
	return text_equal(pmu, "intel-arch") || text_equal(pmu, "amd") || text_equal(pmu, "zhaoxin") ||
	       text_after(pmu, "p6");
}

static bool parse_rings(const struct parser *parser, const char *text)
{
	struct script_event *event = parser->event;

	for (; *text; text++) {
		if (*text != ':' && *text != 'u' && *text != 'k')
			return refuse(parser, "unknown modifier in '%s': write :u for ring 3 or :k for ring 0", text);
		event->user |= *text == 'u';
		event->kernel |= *text == 'k';
	}
	if (!event->user && !event->kernel)
		event->user = event->kernel = true;
	return true;
}

static bool refuse_term(const struct parser *parser, const char *text)
{
	struct suggestion nearest = suggestion_for(text, word_length(text));

	for (size_t i = 0; i < ARRAY_SIZE(terms); i++)
		suggestion_offer(&nearest, terms[i].name);
	refuse(parser, "unknown event term '%.*s'", (int)word_length(text), text);
	suggestion_append(&nearest, parser->why, parser->why_size);
	return false;
}

/* perf puts an index of Linux's own where the ESCR has the event's number, and one value may be valid both ways. */
static bool check_not_netburst(const struct parser *parser, u64 code)
{
	return !parser->pmu || !text_equal(parser->pmu, "netburst") ||
	       refuse(parser,
		      "on Netburst perf's codes are not the registers' values: write a libpfm4 name or, if these are "
		      "the registers', escr=%#llx,cccr=%#llx",
		      code >> 32, code & UINT32_MAX);
}

static bool parse_netburst_rings(const struct parser *parser, u64 seen, const char *rings)
{
	struct script_event *event = parser->event;

	if (seen != NETBURST_TERMS)
		return refuse(parser, "escr= and cccr= go together, and with no other term");
	if (parser->pmu && !text_equal(parser->pmu, "netburst"))
		return refuse(parser, "a PMU of type %s has no ESCR", parser->pmu);
	event->user = !*rings && (event->code & ESCR_USER);
	event->kernel = !*rings && (event->code & ESCR_KERNEL);
	return parse_rings(parser, rings);
}

/* A selector holds the event number's low byte, and on AMD four more bits at 35:32. Other PMUs take it whole. */
static bool place_event_number(const struct parser *parser, u64 number)
{
	const char *pmu = parser->pmu;

	if (pmu && script_pmu_has_selectors(pmu)) {
		if (number > (text_equal(pmu, "amd") ? 0xfffU : 0xffU))
			return refuse(parser, "event=%#llx is too large for a PMU of type %s", number, pmu);
		parser->event->code |= (number & 0xff) | (number >> 8) << 32;
		return true;
	}
	if (pmu && parser->event->code)
		return refuse(parser, "a PMU of type %s takes no term but event=", pmu);
	parser->event->code |= number;
	return check_not_netburst(parser, number);
}

static bool parse_terms(const struct parser *parser, const char *text)
{
	u64 number = 0, seen = 0;

	do {
		while (*text == ' ')
			text++;

		const struct term *term = find_term(text);
		size_t name = word_length(text), length = length_before(text, ",:/");
		u64 value = 1;

		if (!term)
			return refuse_term(parser, text);
		if (name == length ? term->width > 1 : !text_to_number(text + name + 1, length - name - 1, &value))
			return refuse(parser, "%s needs a number, as in %s=1", term->name, term->name);
		if (value > low_bits(term->width))
			return refuse(parser, "%s may be at most %llu", term->name, low_bits(term->width));
		if (seen & BIT(term - terms))
			return refuse(parser, "%s is given twice", term->name);
		seen |= BIT(term - terms);
		if (term == terms)
			number = value;
		else
			parser->event->code |= value << term->shift;
		text += length;
	} while (*text && *text++ == ',');
	if (seen & NETBURST_TERMS)
		return parse_netburst_rings(parser, seen, text);
	if (!(seen & 1))
		return refuse(parser, "the term event= is missing");
	return place_event_number(parser, number) && parse_rings(parser, text);
}

static bool is_raw_number(const char *text, size_t length, u64 *code)
{
	char number[24];
	const char *digits = text_after(text, "r0x") ? text + 3 : text + 1;
	size_t count = length - (size_t)(digits - text);

	if (*text != 'r' || count > sizeof(number) - 3)
		return false;
	return text_to_number(number, format(number, sizeof(number), "0x%.*s", (int)count, digits), code);
}

static bool parse_raw_number(const struct parser *parser, const char *rings)
{
	u64 controls = parser->event->code & SELECT_CONTROLS;

	/* Like perf, take a whole selector too, but never count in a ring that it left out. */
	if (parser->pmu && script_pmu_has_selectors(parser->pmu)) {
		parser->event->code &= ~SELECT_CONTROLS;
		parser->event->user = !*rings && (controls & BIT(16));
		parser->event->kernel = !*rings && (controls & BIT(17));
	}
	return check_not_netburst(parser, parser->event->code) && parse_rings(parser, rings);
}

static bool read_hexadecimal(const char *text, size_t length, u64 *value)
{
	char number[8];

	return length <= 4 &&
	       text_to_number(number, format(number, sizeof(number), "0x%.*s", (int)length, text), value);
}

static bool read_dotted_start(const char *text, u64 *number, u64 *mask, const char **rest)
{
	size_t first = text_until(text, '.');

	if (!text[first] || first > 3 || !read_hexadecimal(text, first, number))
		return false;
	text += first + 1;
	*rest = text + length_before(text, ".: ");
	return read_hexadecimal(text, (size_t)(*rest - text), mask);
}

bool script_event_is_dotted(const char *text)
{
	u64 number, mask;

	return read_dotted_start(text, &number, &mask, &text);
}

/* The MSRs are PEBS_LD_LAT, PEBS_FRONTEND and the two OFFCORE_RSP. Each event is taken alone anyway. */
static const struct dotted_part {
	const char *name;
	u64 most, bit;
	u32 msr;
} dotted_parts[] = {
	{"CTR=", 63, 0, 0},
	{"CMSK=", 0xff, BIT(24), 0},
	{"EDG", 0, BIT(18), 0},
	{"AnyT", 0, BIT(21), 0},
	{"INV", 0, BIT(23), 0},
	{"TakenAlone", 0, 0, 0},
	{"MSR_3F6H=", ~0ULL, 0, 0x3f6},
	{"MSR_PF=", ~0ULL, 0, 0x3f7},
	{"MSR_RSP0=", ~0ULL, 0, 0x1a6},
	{"MSR_RSP1=", ~0ULL, 0, 0x1a7},
};

static bool parse_dotted_part(const struct parser *parser, const char *text, size_t length)
{
	struct script_event *event = parser->event;
	size_t name = MIN(text_until(text, '=') + 1, length);
	u64 value = 1;

	for (const struct dotted_part *part = dotted_parts; part < dotted_parts + ARRAY_SIZE(dotted_parts); part++) {
		if (!text_span_equal(text, name, part->name))
			continue;
		if (part->most && (!text_to_number(text + name, length - name, &value) || value > part->most))
			return refuse(parser, "%s needs a number from 0 to %#llx", part->name, part->most);
		if (part->msr && (event->second_register || (parser->pmu && !text_equal(parser->pmu, "intel-arch"))))
			return refuse(parser, "%s is for Intel's PMUs, and one MSR an event", part->name);
		event->code |= value * part->bit;
		if (part->msr) {
			event->second_register = part->msr;
			event->second_value = value;
		} else if (part == dotted_parts) {
			event->has_slot = true;
			event->slot = (u32)value;
		}
		return true;
	}
	return refuse(parser, "unknown part '%.*s': nanoBench has CMSK=, AnyT, EDG, INV, TakenAlone, CTR= and MSR_...=",
		      (int)length, text);
}

/* A line of nanoBench's files: the event's number and unit mask in hexadecimal, further parts, and perhaps a name. */
static bool parse_dotted(const struct parser *parser, const char *spelling)
{
	char rings[8];
	const char *text = spelling;
	u64 number = 0, mask = 0;

	read_dotted_start(spelling, &number, &mask, &text);
	if (mask > 0xff)
		return refuse(parser, "the unit mask may be at most FF");
	parser->event->code = mask << 8;
	for (size_t length; *text == '.'; text += length) {
		length = length_before(++text, ".: ");
		if (!parse_dotted_part(parser, text, length))
			return false;
	}
	text += format(rings, sizeof(rings), "%.*s", (int)MIN(text_until(text, ' '), sizeof(rings) - 1), text);
	if (*text == ' ' && text[1])
		parser->event->name_offset = (u32)(text + 1 - spelling);
	return place_event_number(parser, number) && parse_rings(parser, rings);
}

/* libpfm4's names have no hyphen and are far from these, so a near miss is a slip that needs no host to tell. */
static bool parse_name(const struct parser *parser, const char *text, size_t length)
{
	struct suggestion nearest = suggestion_for(text, length);

	for (const char *const *name = portable_events; *name; name++) {
		if (text_span_equal(text, length, *name)) {
			*parser->event = (struct script_event){.kind = SCRIPT_EVENT_PORTABLE, .portable = *name};
			return parse_rings(parser, text + length);
		}
	}
	for (const char *const *name = portable_events; *name; name++)
		suggestion_offer(&nearest, *name);
	parser->event->kind = SCRIPT_EVENT_NAMED;
	if (length && !nearest.best && text_until(text, '-') >= length)
		return true;
	refuse(parser, "unknown event '%.*s'", (int)length, text);
	suggestion_append(&nearest, parser->why, parser->why_size);
	return false;
}

bool script_event_parse(const char *spelling, const char *pmu, struct script_event *event, char *why, size_t why_size)
{
	const struct parser parser = {pmu && !text_equal(pmu, "none") ? pmu : NULL, event, why, why_size};
	const char *wrapped = text_after(spelling, "cpu/");
	size_t length = text_until(spelling, ':');

	*event = (struct script_event){.kind = SCRIPT_EVENT_RAW};
	if (script_event_is_dotted(spelling))
		return parse_dotted(&parser, spelling);
	if (wrapped || text_until(spelling, '=') < length)
		return parse_terms(&parser, wrapped ? wrapped : spelling);
	if (is_raw_number(spelling, length, &event->code))
		return parse_raw_number(&parser, spelling + length);
	return parse_name(&parser, spelling, length);
}

size_t script_event_length(const char *list)
{
	size_t length = text_until(list, ',');

	if (text_after(list, "cpu/")) {
		length = 4 + text_until(list + 4, '/');
		return length + text_until(list + length, ',');
	}
	if (!find_term(list))
		return length;
	for (u64 seen = BIT(find_term(list) - terms); list[length]; length += 1 + text_until(list + length + 1, ',')) {
		const char *next = list + length + 1;
		const struct term *term = find_term(next);

		/* A misspelt term with a value stays with its event, which can then name the mistake. */
		if (term ? seen & BIT(term - terms) & (1 | NETBURST_TERMS) : next[word_length(next)] != '=')
			break;
		seen |= term ? BIT(term - terms) : 0;
	}
	return length;
}
