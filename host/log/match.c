#include "host/log/match.h"

/* The first release logged only so much of a condition. */
#define CUT_CONDITION 159

/* What an item is known by. Of a condition, it takes only so many characters. The caller frees the key. */
typedef char *key_maker(const void *item, size_t longest);

static struct match *match(key_maker *key_of, size_t size, char *old, size_t old_count, char *new, size_t new_count)
{
	/* For each key the first old item that is not matched yet, and for each old item the next with its key. */
	g_autoptr(GHashTable) waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	void **next = g_new(void *, old_count + 1);
	bool *taken = g_new0(bool, old_count + 1);
	struct match *matches = g_new0(struct match, old_count + new_count + 1), *left_over = matches + new_count;

	for (size_t i = old_count; i--;) {
		char *key = key_of(old + (i * size), SIZE_MAX);

		next[i] = g_hash_table_lookup(waiting, key);
		g_hash_table_insert(waiting, key, old + (i * size));
	}
	for (int cut = 0; cut <= 1; cut++) {
		for (size_t i = 0; i < new_count; i++) {
			if (matches[i].old)
				continue;
			g_autofree char *key = key_of(new + (i * size), cut ? CUT_CONDITION : SIZE_MAX);
			char *like = g_hash_table_lookup(waiting, key);

			matches[i] = (struct match){like, new + (i * size)};
			if (!like)
				continue;
			taken[(size_t)(like - old) / size] = true;
			g_hash_table_insert(waiting, g_steal_pointer(&key), next[(size_t)(like - old) / size]);
		}
	}
	for (size_t i = 0; i < old_count; i++)
		if (!taken[i])
			left_over++->old = old + (i * size);
	g_free(next);
	g_free(taken);
	return matches;
}

#define match_lists(key_of, old, new)                                                                                  \
	match(key_of, sizeof(*(old).items), (char *)(old).items, (old).count, (char *)(new).items, (new).count)

static char *experiment_key(const void *item, size_t longest G_GNUC_UNUSED)
{
	const struct experiment *experiment = item;

	return g_strdup_printf("%u %s", experiment->cpu, experiment->name);
}

/* Blanks do not count, so that tidying a condition leaves it the same. No name starts with a line's end. */
static char *check_key(const void *item, size_t longest)
{
	const struct check *check = item;

	if (!check_is_of_script(check))
		return g_strdup(check->name);
	GString *key = g_string_new("\n");

	for (size_t i = 0; i < longest && check->expected[i]; i++)
		if (check->expected[i] != ' ')
			g_string_append_c(key, check->expected[i]);
	return g_string_free(key, false);
}

static char *metric_key(const void *item, size_t longest G_GNUC_UNUSED)
{
	return g_strdup(((const struct metric *)item)->name);
}

struct match *match_experiments(const struct run *old, const struct run *new)
{
	return match_lists(experiment_key, old->experiments, new->experiments);
}

struct match *match_checks(const struct experiment *old, const struct experiment *new)
{
	return match_lists(check_key, old->checks, new->checks);
}

struct match *match_metrics(const struct experiment *old, const struct experiment *new)
{
	return match_lists(metric_key, old->metrics, new->metrics);
}
