/* Gives the model's LBR the guest's branches, and its PEBS the guest's registers and memory. */
#pragma once

#include "sim/x86/hypervisor/vcpu.h"

/* Under SIM_NEED_FACILITIES, this takes the place of world_run(). */
struct raw_work facilities_run(struct vcpu *vcpu, struct entry entry);
/* This follows such a run, once its exit has been handled. */
void facilities_resume(struct vcpu *vcpu);
