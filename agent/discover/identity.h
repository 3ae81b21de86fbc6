/* identity.h - which rank of which world a launcher made of a process. Pure
 * functions of text that the process's owner controls. */
#ifndef AGENT_IDENTITY_H
#define AGENT_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>

#include "agent/discover/strings.h"

#define IDENTITY_WORLD_SIZE 128

struct identity {
    uint32_t rank;
    uint32_t size;
    bool elsewhere; /* the launcher says that this node has only some ranks */
    char world[IDENTITY_WORLD_SIZE]; /* "" if the environment does not say */
    bool local;    /* no other node can have ranks of this world */
    uint64_t salt; /* tells apart unrelated worlds of one name */
};

/* Whether the variable holds a number that a rank could have. */
bool identity_number(const struct strings *environment, const char *name,
                     uint32_t *number);

/* Whether environment is that of a rank. */
bool identity_from_environment(const struct strings *environment,
                               struct identity *identity);

/* Names the world after the launcher's process that started the rank. */
void identity_from_launcher(const struct strings *arguments, pid_t launcher,
                            struct identity *identity);

/* Whether a process of this name starts ranks, and so is none itself even if a
 * scheduler started it as one. */
bool identity_is_launcher(const char *name);

#endif
