/* referee.h - holds the detector's verdicts against a script's truth. */
#ifndef SIM_REFEREE_H
#define SIM_REFEREE_H

#include "daemon/detect/detector.h"
#include "tests/sim/script.h"

/* Start with all zero but the script. */
struct referee {
    const struct script *script;
    const struct phase *hang; /* NULL until the job hangs */
    int64_t hung_ms;
    int64_t became_provable_ms;
    bool released; /* the hang is over */
    bool open;
    bool opened_for_hang;
    bool found; /* the incident has the verdict that the hang deserves */
    int64_t delay_ms;
    bool confirmed;
    struct error complaint; /* the first; empty if all is well */
};

void referee_note_hang(struct referee *referee, const struct phase *hang,
                       int64_t now_ms);
void referee_note_round(struct referee *referee);
void referee_note_change(struct referee *referee, Pb__Change change,
                         const struct hang *hang, int64_t now_ms);

/* After the last phase, and time for the last messages to arrive. */
void referee_note_end(struct referee *referee, bool torn_down);

#endif
