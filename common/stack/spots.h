/* spots.h - the places in a program at which ranks are found most often. */
#ifndef COMMON_SPOTS_H
#define COMMON_SPOTS_H

#include <stdbool.h>

#include "wire.pb-c.h"

#define SPOTS_MAX 12
#define SPOT_NAME_SIZE 48

#define PURSUIT_BIT(name) (1U << PB__PURSUIT__##name)
#define PURSUITS_WORK (PURSUIT_BIT(WORKS) | PURSUIT_BIT(INTERPRETS))
#define PURSUITS_WAIT (PURSUIT_BIT(AWAITS_PEER) | PURSUIT_BIT(AWAITS_GROUP))

struct spot {
    uint32_t id;
    Pb__Pursuit pursuit;
    double weight;
    char name[SPOT_NAME_SIZE]; /* may be empty */
};

/* Start from {0}. When it is full, the lightest spot makes way. */
struct spots {
    struct spot each[SPOTS_MAX];
    size_t count;
};

/* name may be NULL. One that is too long is left out. */
void spots_add(struct spots *spots, uint32_t id, Pb__Pursuit pursuit,
               const char *name, double weight);

/* Adds others, scaled so that together they weigh weight. */
void spots_merge(struct spots *spots, const struct spots *others,
                 double weight);

void spots_scale(struct spots *spots, double factor);

/* pursuits is a set of PURSUIT_BITs, here and below. */
double spots_weight(const struct spots *spots, unsigned pursuits);

/* Of those with this id. */
double spots_weight_at(const struct spots *spots, unsigned pursuits,
                       uint32_t id);

/* NULL if there is none. */
const struct spot *spots_heaviest(const struct spots *spots, unsigned pursuits);

#endif
