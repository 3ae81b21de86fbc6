/* launcher.h - whether a launcher is one that a PMIx tool can attach to without
 * harm. A handshake that fails can crash it, so all doubt means no.
 *
 * dir is a descriptor of its /proc directory. Nothing here waits for it. */
#ifndef AGENT_LAUNCHER_H
#define AGENT_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Whether it runs PRRTE's head program, as Open MPI 5's mpirun does. */
bool launcher_is_prrte(int dir);

/* Whether world is named as the first that such a launcher starts. */
bool launcher_world_is_first(const char *world);

/* Whether all of its user ids are uid, and all of its group ids gid. */
bool launcher_runs_as(int dir, uid_t uid, gid_t gid);

/* Whether ids, pids and loopback addresses mean the same to it as to us. */
bool launcher_is_neighbour(int dir);

/* Whether it lives, and is not stopped, frozen or under a debugger. */
bool launcher_is_awake(int dir);

/* The port in uri, if that names the server of world at 127.0.0.1; else 0. */
uint16_t launcher_port(const char *uri, const char *world);

/* Whether it holds the socket that listens at that port of 127.0.0.1. */
bool launcher_listens(int dir, uint16_t port);

#endif
