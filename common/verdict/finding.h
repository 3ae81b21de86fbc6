/* finding.h - what a rule makes of a picture, and the rules themselves. */
#ifndef COMMON_FINDING_H
#define COMMON_FINDING_H

#include "common/verdict/picture.h"

/* Its memory is the picture's. */
struct finding {
    const char *kind;
    struct side culprits;
    bool culprits_guessed;
    bool culprits_proved; /* by the wait-for graph */
    bool hopeless;        /* which also shows that some calls cannot complete */
    bool doubted;         /* the rule itself cannot be sure */
    bool certain;         /* it has happened, whatever the ranks do now */
    bool confirmed;
    bool split_follows_nodes;
    const char *transport; /* or NULL */
    const char *summary;   /* a clause: no capital, no full stop */
    const char *next_step;
    const char **notes; /* sentences, the most telling first */
    size_t note_count;
    /* Members that are added to the incident or replace its own. NULL until
     * finding_set() is called. */
    json_t *members;
};

#define FINDING_NOTE(picture, finding, ...)                                    \
    ARENA_APPEND((picture)->arena, (finding)->notes, (finding)->note_count,    \
                 arena_printf((picture)->arena, __VA_ARGS__))

/* A rule fills in finding and returns true if the picture is of its kind, and
 * else leaves finding alone. It may assume that no earlier rule in the table
 * of diagnose.c fits. */
typedef bool rule(const struct picture *picture, struct finding *finding);

/* crash.c: also notes survived deaths in an incident of any kind. */
rule rule_crash;
rule rule_rank_lost;
void finding_add_earlier_deaths(const struct picture *picture,
                                struct finding *finding);

/* network.c: also adds the evidence to an incident of any kind. */
rule rule_network_stall;
void finding_add_network(const struct picture *picture,
                         struct finding *finding);

/* storage.c */
rule rule_io_stall;
/* lost.c */
rule rule_node_lost;

/* outside.c: some ranks do not wait in communication. */
rule rule_rank_stuck;
rule rule_job_idle;
const char *finding_stuck_step(const struct picture *picture,
                               const struct side *stuck);

/* waiting.c: all ranks do. */
rule rule_deadlock;
rule rule_collective_mismatch;
rule rule_collective_stall;

/* causes.c: adds what the culprits' threads show, and a better next step. */
void finding_add_causes(const struct picture *picture, struct finding *finding);

/* notes.c: adds what holds for any kind, and sets split_follows_nodes. */
void finding_add_notes(const struct picture *picture, struct finding *finding);

/* signature.c: equal for the same failure in another job. */
uint64_t finding_signature(const struct picture *picture,
                           const struct finding *finding);

/* signature.c: for a job that moves, whose stacks cannot tell a recurrence.
 * Sets the signature from the kind, the program's name and call, if any. */
void finding_sign_by_program(const struct picture *picture,
                             struct finding *finding, const char *call);

/* incident.c: takes over value. */
void finding_set(struct finding *finding, const char *key, json_t *value);

/* incident.c: the caller owns the results. */
json_t *finding_text_json(const char *text); /* scrubbed; null for NULL */
json_t *finding_nodes_json(const struct picture *picture,
                           const struct rankset *ranks);
json_t *finding_json(const struct picture *picture,
                     const struct finding *finding);

#endif
