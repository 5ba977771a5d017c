/* Turns the bytes of a serial capture, in pieces of any size, into the run that they describe. */
#pragma once

#include "host/log/run.h"

/* The most boots that one series (run --repeat) may have. */
#define SERIES_MAX 100

enum progress {
	PROGRESS_NONE,
	PROGRESS_ON_TERMINAL, /* one line on standard error, rewritten in place, if that is a terminal */
	PROGRESS_ALWAYS,      /* the same, and a line for each experiment if it is not */
};

/* How far the newest boot has come. */
struct boot_state {
	bool started; /* it has written a record */
	bool ended;   /* its end record has arrived */
	bool whole;   /* and no record is missing */
	unsigned earlier_boots;
	unsigned finished;   /* how many boots, this one included, had both their start and their end */
	unsigned begun;	     /* n of the last experiment that began, or 0: the value for resume= */
	const char *running; /* the experiment that has begun and has no result yet, or NULL */
};

/* Which to take of several boots, a series counting as one. All zero takes the worst, and of equals the last. */
struct boot_choice {
	unsigned number;  /* from 1: this boot alone */
	bool as_baseline; /* the last complete one, since a baseline's failures are excused */
	bool pool;	  /* all boots are one series */
	/* If set, this says whether a boot fails, in place of its verdict. */
	bool (*fails)(const void *context, struct run *run);
	const void *context;
};

struct log_reader;

/* A boot with resume=N is joined to the incomplete one before it. Boots with host.repeat=1/N to N/N are pooled. */
struct log_reader *log_reader_new(enum progress progress, struct boot_choice choice);
void log_reader_feed(struct log_reader *reader, const void *bytes, size_t size);
/* Valid until the reader is next called. */
struct boot_state log_reader_state(const struct log_reader *reader);
/*
 * For a caller that sees the machine stop: closes the newest boot, so that the state starts afresh. If that boot
 * has no end record, `why` (or NULL) says what became of it, such as "QEMU was stopped after 60 s".
 */
void log_reader_end_boot(struct log_reader *reader, const char *why);
/* Frees the reader. Never NULL: with no record at all the run is incomplete, and its boot_count is 0. */
struct run *log_reader_finish(struct log_reader *reader);

/*
 * Reads files as one log: plain or gzipped, or standard input for "-". If one has no log it complains, and returns a
 * run that is `unreadable` and says why.
 */
struct run *log_read_files(char *const *paths, size_t count, struct boot_choice choice);
/* Tells one of a run's lists of texts on standard error, after the name of its file. */
void complain_of(const struct run *run, const struct texts *texts);
