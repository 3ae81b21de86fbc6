/* tree.h - draws trails as one tree, with their ranks beside it. */
#ifndef COMMON_TREE_H
#define COMMON_TREE_H

#include "common/report/page.h"
#include "common/report/trail.h"

struct tree_options {
    bool nodes;   /* list each leaf's nodes, if there is room */
    bool threads; /* the trails are threads, so their ranks do not add up */
};

/* Adds the tree to page. The time grows with the square of count. Returns
 * whether it lists the nodes. */
bool tree_draw(struct page *page, const struct trail *const *trails,
               size_t count, struct tree_options options);

#endif
