/* Arm's common events, as one more table beside libpfm4's. Its build for another host has none for Arm. */
#pragma once

#include "host/script/libpfm.h"

#define ARM_EVENTS_TABLE "armv8"

/* These do for that table what libpfm_encode() and libpfm_each_name() do for the others. */
const char *arm_event_encode(const char *name, struct encoding *encoding, bool *known);
void arm_event_each_name(void (*visit)(const char *name, const char *summary, void *), void *context);
