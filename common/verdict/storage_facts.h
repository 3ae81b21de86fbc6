/* storage_facts.h - the stalls that a picture's nodes report, as a list, as
 * notes and as JSON. */
#ifndef COMMON_STORAGE_FACTS_H
#define COMMON_STORAGE_FACTS_H

#include "common/verdict/finding.h"

struct node_stall {
    const char *node;
    const Pb__Report *report;
    const Pb__Stall *stall;
    struct rankset ranks; /* not empty */
};

/* Its memory is the picture's. */
struct node_stalls {
    struct node_stall *list;
    size_t count;
    struct rankset corroborated; /* even those past a node's limit */
};

struct node_stalls storage_gather(const struct picture *picture);

/* What the probe found, and where the kernel waits. */
void storage_add_notes(const struct picture *picture, struct finding *finding,
                       const struct node_stall *found);

/* The incident's "io" member, which begins with first. The caller owns it. */
json_t *storage_json(const struct node_stalls *stalls,
                     const struct node_stall *first);

#endif
