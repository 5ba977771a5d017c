/* The Arm and POWER simulators find their settings among the words of their guest's command line. */
#pragma once

#include "lib/sim_settings.h"

/* Both return false, with the reason in `why`, for a setting that must be refused. */

/* Reads the words that start with "sim.", and takes them out of the line, so that the guest does not see them. */
bool sim_take_settings(struct sim_settings *settings, char *line, char *why, size_t why_size);
/* `keys` has a bit for each enum sim_key that the model takes. */
bool sim_accept_keys(const struct sim_settings *settings, u64 keys, char *why, size_t why_size);
