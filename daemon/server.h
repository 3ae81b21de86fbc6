/* server.h - connects the agents, one client, the jobs and the recorder. */
#ifndef DAEMON_SERVER_H
#define DAEMON_SERVER_H

#include "common/config/config.h"

struct server_options {
    int agent_fd; /* connected sockets, which the server takes over */
    int client_fd;
    int step_fd; /* srun's streams, or -1 */
    const char *archive;
};

/* Serves until the client hangs up or SIGTERM, SIGINT or SIGHUP comes. Returns
 * 0, or -1 if it could not start. */
int server_run(const struct server_options *options,
               const struct config *config, struct error *err);

#endif
