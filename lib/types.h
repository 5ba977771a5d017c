/* Integer types that print alike on every target (u64 is always %llu), and the few macros that all code needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef int s32;
typedef long long s64;

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1ULL << (n))
/* Keeps the other case on the straight path, in code whose every instruction counts. */
#define seldom(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define UNIQUE(prefix) JOIN(prefix, __COUNTER__)

/* Each argument is evaluated once, since a measurement that is taken twice gives two values. */
#define MIN(a, b) CHOOSE_BY(<, a, b, UNIQUE(first), UNIQUE(second))
#define MAX(a, b) CHOOSE_BY(>, a, b, UNIQUE(first), UNIQUE(second))
#define CHOOSE_BY(order, a, b, first, second)                                                                          \
	({                                                                                                             \
		__typeof__(true ? (a) : (b))(first) = (a), (second) = (b);                                             \
		first order second ? (first) : (second);                                                               \
	})

static inline u64 low_bits(unsigned count)
{
	return count >= 64 ? ~0ULL : BIT(count) - 1;
}

/* Bits high to low of a register, as manuals write them. */
static inline u64 bit_field(u64 value, unsigned high, unsigned low)
{
	return (value >> low) & low_bits(high - low + 1);
}
