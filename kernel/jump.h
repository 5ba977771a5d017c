/* Leaving a call from any depth. */
#pragma once

#include "lib/types.h"

struct jump {
	void *words[5];
};

/* Returns true if the function returns, and false after jump_back(). */
bool jump_call(struct jump *jump, void (*function)(void *), void *argument);
_Noreturn void jump_back(struct jump *jump);
