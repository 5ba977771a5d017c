/* Every model keeps sets of counters as bits. */
#pragma once

#include "lib/types.h"

#define for_each_bit(index, set)                                                                                       \
	for (u32 index##_left = (set), index; index##_left && (((index) = (u32)__builtin_ctz(index##_left)), true);    \
	     index##_left &= index##_left - 1)
