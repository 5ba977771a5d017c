/* The points of a sweep: each combination of the values of --param NAME=V,V,... */
#pragma once

#include "host/support/strings.h"

struct point {
	char *label; /* "n=4,m=2", or empty without parameters */
	char *code, *init;
};

/* Returns an array of struct point, in which the last parameter varies fastest. Complains and returns NULL. */
GArray *sweep_points(GPtrArray *parameters, const char *code, const char *init);
