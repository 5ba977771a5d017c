#include "harness/migration.h"

#include "kernel/guard.h"
#include "kernel/migration.h"
#include "kernel/options.h"
#include "kernel/time.h"

#define MOVE_SECONDS 10

bool host_migrates(struct trial *t)
{
	if (option_text("host.migrate"))
		return true;
	trial_skip(t, "needs barepmu run --migrate");
	return false;
}

bool migrate(struct trial *t)
{
	u64 start = ticks_now();
	bool moved = false;

	/* The host may let the clocks run on during the migration, which would set off the hang alarm. */
	alarm_stop();
	migration_request();
	for (unsigned polls = 0; !moved && (polls < 1000 || ticks_now() - start < MOVE_SECONDS * ticks_per_second);
	     polls++) {
		moved = console_receive() == MIGRATION_PROOF;
		ticks_wait(moved ? 0 : ticks_in_microseconds(100));
	}
	t->alarm_set = 0;
	trial_progress(t);
	if (!moved)
		trial_error(t, "the host did not migrate the guest");
	return moved;
}
