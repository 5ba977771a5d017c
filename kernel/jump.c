/* An architecture for which clang lacks these built-in functions has a jump.S instead. */
#include "kernel/jump.h"

bool jump_call(struct jump *jump, void (*function)(void *), void *argument)
{
	if (__builtin_setjmp(jump->words))
		return false;
	function(argument);
	return true;
}

void jump_back(struct jump *jump)
{
	__builtin_longjmp(jump->words, 1);
}
