#include "common/stack/spots.h"

#include <string.h>

static bool is_among(const struct spot *spot, unsigned pursuits)
{
    return pursuits >> spot->pursuit & 1;
}

static struct spot *make_room(struct spots *spots)
{
    struct spot *lightest = &spots->each[0];

    if (spots->count < SPOTS_MAX)
        return &spots->each[spots->count++];
    for (size_t i = 1; i < SPOTS_MAX; i++) {
        if (spots->each[i].weight < lightest->weight)
            lightest = &spots->each[i];
    }
    return lightest;
}

void spots_add(struct spots *spots, uint32_t id, Pb__Pursuit pursuit,
               const char *name, double weight)
{
    struct spot *spot;

    for (size_t i = 0; i < spots->count; i++) {
        if (spots->each[i].id == id && spots->each[i].pursuit == pursuit) {
            spots->each[i].weight += weight;
            return;
        }
    }
    spot = make_room(spots);
    *spot = (struct spot){.id = id, .pursuit = pursuit, .weight = weight};
    if (name && strlen(name) < sizeof(spot->name))
        memcpy(spot->name, name, strlen(name) + 1);
}

void spots_merge(struct spots *spots, const struct spots *others, double weight)
{
    double total = spots_weight(others, ~0U);

    for (size_t i = 0; i < others->count && total > 0; i++) {
        const struct spot *spot = &others->each[i];

        spots_add(spots, spot->id, spot->pursuit, spot->name,
                  spot->weight * weight / total);
    }
}

void spots_scale(struct spots *spots, double factor)
{
    for (size_t i = 0; i < spots->count; i++)
        spots->each[i].weight *= factor;
}

double spots_weight(const struct spots *spots, unsigned pursuits)
{
    double weight = 0;

    for (size_t i = 0; i < spots->count; i++) {
        if (is_among(&spots->each[i], pursuits))
            weight += spots->each[i].weight;
    }
    return weight;
}

double spots_weight_at(const struct spots *spots, unsigned pursuits,
                       uint32_t id)
{
    double weight = 0;

    for (size_t i = 0; i < spots->count; i++) {
        if (spots->each[i].id == id && is_among(&spots->each[i], pursuits))
            weight += spots->each[i].weight;
    }
    return weight;
}

const struct spot *spots_heaviest(const struct spots *spots, unsigned pursuits)
{
    const struct spot *heaviest = NULL;

    for (size_t i = 0; i < spots->count; i++) {
        const struct spot *spot = &spots->each[i];

        if (is_among(spot, pursuits) &&
            (!heaviest || spot->weight > heaviest->weight))
            heaviest = spot;
    }
    return heaviest;
}
