/*
 * The series is cut where a step or a ramp fits it best by least squares, and each side is then searched again. The
 * noise is judged from the differences between neighbours, which a shift hardly touches.
 */
#include "host/trend/shifts.h"

#include <math.h>
#include <stdlib.h>

#include "lib/allowances.h"

/* Of normal noise, the root mean square of the smaller four fifths is this share of the standard deviation. */
#define TRIMMED_SHARE 0.66
/* A ramp has one more freedom than a step, so it must fit better by so many variances. */
#define RAMP_PENALTY 4
/* Rounding to whole numbers alone has this standard deviation. */
#define ROUNDING_NOISE 0.29

struct search {
	double *level;	      /* the figures, with each lone odd one replaced by a neighbour */
	double *sum, *moment; /* the running sums of level[i] and of i * level[i] */
	double noise, slope;  /* one figure's standard deviation, and the median change from one to the next */
	double oddest;	      /* how far the oddest lone figure stood out */
	struct margin margin;
	GArray *shifts;
};

static void judge_noise(struct search *search, const double *figures, size_t count)
{
	const size_t steps = count - 1, kept = steps * 4 / 5;
	g_autofree double *changes = g_malloc0_n(steps, sizeof(double));
	double squares = 0;

	for (size_t i = 0; i < steps; i++)
		changes[i] = figures[i + 1] - figures[i];
	qsort(changes, steps, sizeof(*changes), order_of_doubles);
	search->slope = changes[(steps - 1) / 2];
	for (size_t i = 0; i < steps; i++)
		changes[i] = fabs(changes[i] - search->slope);
	qsort(changes, steps, sizeof(*changes), order_of_doubles);
	for (size_t i = 0; i < kept; i++)
		squares += changes[i] * changes[i];
	if (kept)
		search->noise = MAX(search->noise, sqrt(squares / (double)kept / 2) / TRIMMED_SHARE);
}

static void level_odd_figures(struct search *search, const double *figures, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		double level = figures[i];

		if (i && i + 1 < count) {
			double low = MIN(figures[i - 1], figures[i + 1]), high = MAX(figures[i - 1], figures[i + 1]);
			double near = CLAMP(level, low, high);

			if (fabs(level - near) > margin_at(search->margin, near)) {
				search->oddest = MAX(search->oddest, fabs(level - near));
				level = near;
			}
		}
		search->level[i] = level;
		search->sum[i + 1] = search->sum[i] + level;
		search->moment[i + 1] = search->moment[i] + (double)i * level;
	}
}

/* Fits a level, a ramp from `start` to `end` and another level to the figures from `from` up to `to`. */
static struct shift fit(const struct search *search, size_t from, size_t start, size_t end, size_t to)
{
	const double *sum = search->sum, *moment = search->moment;
	const double count = (double)(to - from), length = (double)(end + 1 - start), rest = (double)(to - end - 1);
	const double mean = (sum[to] - sum[from]) / count;
	/* The shape runs from 0 to 1. These are its sum, and its sums of squares and of products about the means. */
	const double shape = (length + 1) / 2 + rest;
	const double squares = (length + 1) * (2 * length + 1) / (6 * length) + rest - shape * shape / count;
	const double products =
		(moment[end + 1] - moment[start] - (double)(start - 1) * (sum[end + 1] - sum[start])) / length +
		sum[to] - sum[end + 1] - shape * mean;
	const double rise = products / squares, before = mean - rise * shape / count;

	return (struct shift){start, end, before, before + rise, .error = search->noise / sqrt(squares)};
}

/* By how many variances it explains the figures better than one level does. */
static double merit(struct shift shift)
{
	double errors = (shift.after - shift.before) / shift.error;

	return errors * errors - (shift.end > shift.start ? RAMP_PENALTY : 0);
}

static bool is_large(const struct search *search, struct shift shift)
{
	return fabs(shift.after - shift.before) >
	       hypot(margin_at(search->margin, shift.before), TREND_ERRORS * shift.error);
}

/* Where one figure leaps from the last, or 0. A ramp through two such leaps would name neither. */
static size_t find_leap(const struct search *search, size_t from, size_t to)
{
	for (size_t i = from + 1; i < to; i++)
		if (is_large(search, (struct shift){.before = search->level[i - 1],
						    .after = search->level[i] - (to - from > 3 ? search->slope : 0),
						    .error = search->noise * M_SQRT2}))
			return i;
	return 0;
}

/* Long ramps are tried at fewer lengths, which keeps the search all but linear. */
static struct shift best_fit(const struct search *search, size_t from, size_t to)
{
	struct shift best = fit(search, from, from + 1, from + 1, to);

	for (size_t start = from + 1; start < to; start++) {
		for (size_t length = 0, end = 0; end + 1 < to; length += 1 + length / 16) {
			end = MIN(start + length, to - 1);

			struct shift tried = fit(search, from, start, end, to);

			if (merit(tried) > merit(best))
				best = tried;
		}
	}
	return best;
}

static void cut(struct search *search, size_t from, size_t to)
{
	while (to - from > 1) {
		size_t leap = find_leap(search, from, to);
		struct shift shift = leap ? fit(search, from, leap, leap, to) : best_fit(search, from, to);

		if (!leap && fabs(shift.after - shift.before) <= TREND_ERRORS * shift.error)
			return;
		cut(search, from, shift.start);
		g_array_append_val(search->shifts, shift);
		from = shift.end;
	}
}

/* Now that all cuts are known, each is fitted again between its neighbours. Small ones in a row are one drift. */
static GArray *settle(const struct search *search, size_t count)
{
	const struct shift *cuts = (const struct shift *)search->shifts->data;
	GArray *shifts = g_array_new(false, false, sizeof(struct shift));

	for (unsigned i = 0; i < search->shifts->len; i++) {
		size_t from = i ? cuts[i - 1].end : 0, to = i + 1 < search->shifts->len ? cuts[i + 1].start : count;
		struct shift shift = fit(search, from, cuts[i].start, cuts[i].end, to);
		struct shift *last = shifts->len ? &g_array_index(shifts, struct shift, shifts->len - 1) : NULL;

		if (last && (last->after > last->before) == (shift.after > shift.before) &&
		    (last->end > last->start || !is_large(search, *last)) &&
		    (shift.end > shift.start || !is_large(search, shift)))
			*last = (struct shift){last->start, shift.end, last->before, shift.after,
					       .error = MAX(last->error, shift.error)};
		else
			g_array_append_val(shifts, shift);
	}
	return shifts;
}

GArray *shifts_find(const double *figures, size_t count, double least_noise, struct margin margin)
{
	GArray *large = g_array_new(false, false, sizeof(struct shift));

	if (count < 2)
		return large;
	g_autoptr(GArray) cuts = g_array_new(false, false, sizeof(struct shift));
	double *room = g_malloc0_n(3 * (count + 1), sizeof(double));
	struct search search = {room,
				room + count + 1,
				room + 2 * (count + 1),
				MAX(least_noise, ROUNDING_NOISE),
				.margin = margin,
				.shifts = cuts};

	judge_noise(&search, figures, count);
	level_odd_figures(&search, figures, count);
	cut(&search, 0, count);

	g_autoptr(GArray) all = settle(&search, count);
	const struct shift *shifts = (const struct shift *)all->data;

	for (unsigned i = 0; i < all->len; i++) {
		struct shift shift = shifts[i];
		const double rise = shift.after - shift.before;
		const double left = (shifts[all->len - 1].after - shift.before) * (rise > 0 ? 1 : -1);
		/* The first figure or the last may be one more odd boot, and so may two in a row. */
		const bool lone = shift.start == count - 1 || shift.end == 1;
		const bool brief = i && shift.start - shifts[i - 1].end < TREND_LEVEL_LOGS &&
				   (shifts[i - 1].after > shifts[i - 1].before) != (rise > 0) &&
				   fabs(shift.after - shifts[i - 1].before) <= margin_at(margin, shifts[i - 1].before);

		shift.lasts = left > margin_at(margin, shift.before);
		if (is_large(&search, shift) && !brief && !(lone && fabs(rise) <= 2 * search.oddest))
			g_array_append_val(large, shift);
	}
	g_free(room);
	return large;
}
