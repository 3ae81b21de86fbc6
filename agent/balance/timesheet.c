#include "agent/balance/timesheet.h"

#include <math.h>

/* Where a rank sleeps and what code it runs change slowly, and are seen seldom.
 * So these fade by their number and not by their age. */
#define MAX_NAPS 16
#define MAX_SPOT_WEIGHT 48

#define FEW_TICKS 8
/* A share of the time that cannot change a verdict. */
#define NEGLIGIBLE 0.08

void timesheet_age(struct timesheet *sheet, double factor)
{
    sheet->span *= factor;
    sheet->run *= factor;
    sheet->queued *= factor;
    sheet->counted_span *= factor;
    sheet->counted_inside *= factor;
    sheet->ticks *= factor;
    sheet->ticks_outside *= factor;
}

void timesheet_add_nap(struct timesheet *sheet, bool outside)
{
    if (sheet->naps >= MAX_NAPS) {
        sheet->naps_outside *= (MAX_NAPS - 1) / sheet->naps;
        sheet->naps = MAX_NAPS - 1;
    }
    sheet->naps += 1;
    sheet->naps_outside += outside;
}

void timesheet_add_spot(struct timesheet *sheet, uint32_t id,
                        Pb__Pursuit pursuit, const char *name)
{
    if (spots_weight(&sheet->spots, ~0U) >= MAX_SPOT_WEIGHT)
        spots_scale(&sheet->spots, 0.75);
    spots_add(&sheet->spots, id, pursuit, name, 1);
}

static double clamp(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

static double share(double part, double whole)
{
    return whole > 0 ? clamp(part / whole, 0, 1) : 0;
}

/* Of a proportion. One more trial either way keeps it from being 0 when a few
 * trials all agree. */
static double variance(double hits, double trials)
{
    double centre = (hits + 1) / (trials + 2);

    return centre * (1 - centre) / (trials + 2);
}

static bool is_counted(const struct timesheet *sheet)
{
    return sheet->counted_span > sheet->span / 2;
}

bool timesheet_needs_samples(const struct timesheet *sheet)
{
    return !is_counted(sheet) || share(sheet->queued, sheet->span) > NEGLIGIBLE;
}

static struct estimate from_samples(const struct timesheet *sheet)
{
    double run = share(sheet->run, sheet->span);
    double queued = fmin(share(sheet->queued, sheet->span), 1 - run);
    double asleep = 1 - run - queued;
    double running_out = share(sheet->ticks_outside, sheet->ticks);
    /* MPI spins as it waits, unless it is seen not to. */
    bool calls_sleep = sheet->naps - sheet->naps_outside > 0.1;
    double asleep_out =
        calls_sleep ? share(sheet->naps_outside, sheet->naps) : 1;
    double spread = run * run *
                    variance(TIMESHEET_TICK_WORTH * sheet->ticks_outside,
                             TIMESHEET_TICK_WORTH * sheet->ticks);

    if (calls_sleep)
        spread += asleep * asleep * variance(sheet->naps_outside, sheet->naps);
    return (struct estimate){
        .known = sheet->ticks > 0 || (run < NEGLIGIBLE && sheet->naps > 0),
        .thin = sheet->ticks < FEW_TICKS && run >= NEGLIGIBLE,
        .outside = (run + queued) * running_out + asleep * asleep_out,
        .own = run * running_out + asleep * asleep_out,
        .deviation = sqrt(spread),
        .queued = queued,
    };
}

/* The probe cannot tell on which side of a call the rank waited for a CPU. */
static void apply_counters(const struct timesheet *sheet,
                           struct estimate *estimate)
{
    double outside = 1 - share(sheet->counted_inside, sheet->counted_span);
    double least = fmax(outside - estimate->queued, 0);
    double most = fmin(outside, 1 - estimate->queued);

    if (estimate->known && !estimate->thin &&
        4 * estimate->deviation < most - least) {
        estimate->own = clamp(estimate->own, least, most);
    } else {
        estimate->own = (least + most) / 2;
        estimate->slack = (most - least) / 2;
        estimate->deviation = 0;
    }
    estimate->outside = outside;
    estimate->known = estimate->counted = true;
    estimate->thin = false;
}

struct estimate timesheet_estimate(const struct timesheet *sheet)
{
    struct estimate estimate = {0};

    if (sheet->span <= 0)
        return estimate;
    estimate = from_samples(sheet);
    if (is_counted(sheet))
        apply_counters(sheet, &estimate);
    return estimate;
}
