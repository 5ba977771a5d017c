/* A branch predictor and a data cache, just good enough that a workload which provokes misses gets more of them. */
#pragma once

#include "lib/types.h"

#define PREDICTOR_ENTRIES 4096
#define CACHE_LINE_SIZE 64
#ifndef CACHE_LINES
#define CACHE_LINES 4096
#endif
#define LINES_IN_A_PAGE 64
#define STREAMS 32

/* A plugin is not told where a branch went, so this predicts which branch comes next, from the last few. */
struct predictor {
	u32 history;
	u32 next[PREDICTOR_ENTRIES];
};

/* Nor is it told which line an instruction flushes, so that empties the whole cache, by starting a new era. */
struct cache {
	u64 era;
	u64 streams[STREAMS]; /* the last line touched in each of the recent pages */
	struct cache_line {
		u64 number, era;
	} lines[CACHE_LINES];
};

static inline bool predictor_misses(struct predictor *predictor, u32 branch)
{
	const u32 scatter = 0x9e3779b1;
	u32 *guess = &predictor->next[(predictor->history * scatter >> 16) % PREDICTOR_ENTRIES];
	bool missed = *guess != branch;

	*guess = branch;
	predictor->history = predictor->history << 8 ^ (branch * scatter >> 16);
	return missed;
}

/*
 * A streaming prefetcher fetches ahead of accesses that climb through a page. Its fills are no misses: Intel's SDM
 * lets LLC Misses leave out "cache line fills due to other hardware-prefetchers".
 */
static inline bool cache_misses(struct cache *cache, u64 address)
{
	u64 number = address / CACHE_LINE_SIZE;
	struct cache_line *line = &cache->lines[number % CACHE_LINES];
	u64 *stream = &cache->streams[number / LINES_IN_A_PAGE % STREAMS];
	bool missed = line->number != number || line->era != cache->era;

	line[0] = (struct cache_line){number, cache->era};
	if (number == *stream + 1 && (number + 1) % LINES_IN_A_PAGE)
		line[1] = (struct cache_line){number + 1, cache->era};
	*stream = number;
	return missed;
}
