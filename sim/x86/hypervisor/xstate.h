/* The x87 and vector registers, and XCR0. They stay in QEMU's processor until another CPU takes its turn. */
#pragma once

#include "lib/types.h"

#define CR4_OSXSAVE BIT(18)

struct xstate {
	u8 area[1024]; /* as far as AVX, which is all that QEMU emulates */
	u64 xcr0;
} __attribute__((aligned(64)));

void xstate_power_on(struct xstate *state);
void xstate_save(struct xstate *state);
void xstate_load(const struct xstate *state);

/*
 * QEMU 7.2 ignores the intercept of XSETBV, so a host never learns its guest's XCR0, and loads a stale one at each
 * entry. We notice the change at the next exit, and keep it for the guest in `kept`, which starts as 0. The first of
 * these returns the XCR0 that the host has loaded.
 */
u64 xstate_enter_guest(u64 kept);
void xstate_leave_guest(u64 *kept, u64 host_xcr0);
