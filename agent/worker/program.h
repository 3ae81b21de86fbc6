/* program.h - the file that the agent runs as its workers. */
#ifndef AGENT_WORKER_PROGRAM_H
#define AGENT_WORKER_PROGRAM_H

/* A path to the jobpulse-worker beside the agent, or else to the agent itself.
 * It leads to the file that the first call found, even after an upgrade has
 * replaced that. Event-loop thread only. */
const char *worker_program(void);

#endif
