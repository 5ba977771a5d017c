/*
 * Carries out a loop that only counts RDI down among NOPs. A budget of branches closes in on an overflow there by
 * dozens of ever shorter runs, and each would cost an exit.
 */
#pragma once

#include "sim/x86/hypervisor/vcpu.h"

/* Does what world_run() would, short of the loop's last passes. Returns false if the guest is in no such loop. */
bool countdown_run(struct vcpu *vcpu, const struct entry *entry, struct raw_work *raw);
