/* roff.h - writes help texts and configuration keys for man(7). The caller
 * checks out for errors. */
#ifndef PACKAGING_MANUAL_ROFF_H
#define PACKAGING_MANUAL_ROFF_H

#include <stdio.h>

#include "common/config/keys.h"

/* What a program prints for --help. It cuts help into lines. */
void roff_help(FILE *out, char *help);

/* One tagged paragraph. */
void roff_key(FILE *out, const struct key *key);

#endif
