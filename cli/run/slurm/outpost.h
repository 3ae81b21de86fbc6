/* outpost.h - the task that `run` has srun start on each node:
 *
 *     jobpulse --outpost ORIGIN AGENT [ARGUMENT]...
 *
 * It starts the agent, and joins that to its own standard streams as tunnel.h
 * describes. When its input ends, it has the agent leave. On the host ORIGIN,
 * where `run` has an agent already, it does nothing. */
#ifndef CLI_RUN_SLURM_OUTPOST_H
#define CLI_RUN_SLURM_OUTPOST_H

#define OUTPOST_OPTION "--outpost"

/* argv begins with ORIGIN. Returns the exit status, which is 0 whatever becomes
 * of the agent: Slurm counts a step's failure against the job. */
int outpost_main(int argc, char **argv);

#endif
