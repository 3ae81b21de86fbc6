# jobpulse's settings, each at its default. To change one, remove the "#" in
# front of it. docs/configuration.md has the ranges and the details.
#
# Durations are written 90, 90s, 1.5s, 500ms, 5m, 1h, 7d or 1h30m.

# The cluster's name in reports.
#cluster: main

# This node's name in reports. By default the short host name.
#node:

# The key that a cluster's agents and daemon share.
#key_file: /etc/jobpulse/cluster.key

log:
  # How much jobpulse says about itself.
  # One of error, warning, info, debug.
  #level: warning

# The three waits are floors: they rise for a job that has come back from longer
# pauses, and during start-up.
detect:
  # How long all ranks may be blocked in communication, stopped or gone.
  #blocked_after: 10s

  # How long a rank may be blocked in file I/O while no bytes move.
  #io_after: 60s

  # How long no call may return while ranks compute, sleep or poll.
  #quiet_after: 5m

  # How long the same ranks may hold up the rest.
  #straggler_after: 5m

  # An agent's report that is older than this proves nothing.
  # At least twice agent.interval.
  #stale_after: 5s

  # How long the agent on a job's node may be silent.
  #node_lost_after: 60s

  # Wait at least this many times the job's longest pause so far.
  #pause_factor: 2

  # Wait this many times longer while a rank is in MPI_Init.
  #startup_factor: 3

agent:
  # How often the agent looks at the ranks and reports.
  #interval: 1s

  # Use perf events to see progress and to take stacks.
  #perf_events: true

  # Without perf events, take a suspected hang's stacks by ptrace.
  #ptrace: true
  # The program that reads Python frames: a path, a name on PATH, or off.
  #py_spy: py-spy

  # Where commands and hooks reach this node's agent.
  #socket: /run/jobpulse/agent.sock

  # A local directory for events that the daemon has yet to store.
  #spool: /var/lib/jobpulse-agent

daemon:
  # HOST[:PORT] of the daemon. By default what the key file says.
  #address:

  # HOST[:PORT] on which the daemon listens for agents.
  #listen: "*:7471"

  # The daemon's database, on a local file system.
  #database: /var/lib/jobpulse/jobpulse.db

  # Who sees every job, besides root: user names, uids and @groups.
  # For example [alice, 1200, "@hpc-staff"].
  #admins:

web:
  # HOST[:PORT] on which the daemon serves the dashboard and the API, or off.
  #listen: 127.0.0.1:7472

  # The dashboard's address in links, if a proxy stands before it.
  #url:

  # How long a link from jobpulse web works.
  #token_lifetime: 1h

# What the daemon does about a hung job, as in ["/usr/bin/scancel", "{job}"].
action:
  # What to run on a hung job. Without it there are no actions.
  #command:

  # How long a confirmed hang must last before the action.
  #grace: 5m

  # The kinds to act on. io_stall and network_stall may be added.
  #kinds: deadlock,collective_mismatch,collective_stall,rank_stuck,rank_lost

  # Write the audit trail, but run nothing.
  #dry_run: false

  # Partitions whose jobs are left alone.
  #exclude_partitions:

  # Names or uids of users whose jobs are left alone.
  #exclude_users:

  # How long the command may run.
  #timeout: 60s

  # The most actions in any hour, over all jobs.
  #max_per_hour: 10

  # The most actions on one job id, over all its attempts.
  #max_per_job: 2

# Up to 16 endpoints for alerts, each under a name of your choice in place of
# NAME. Only the URL is needed. docs/alerts.md has examples.
webhooks:
  NAME:
    # Where alerts are posted.
    #url:

    # A private file that holds the URL, in place of url.
    #url_file:

    # What is posted. auto goes by the URL.
    # One of auto, json, slack, alertmanager.
    #format: auto

    # A private file with the whsec_ secret that signs each request.
    #secret_file:

    # Certificates to trust for https, in place of the system's.
    #ca_file:

    # How long one attempt may take.
    #timeout: 15s

    # The kinds of incident that alert.
    #kinds: crash,rank_lost,io_stall,network_stall,node_lost,rank_stuck,deadlock,collective_mismatch,collective_stall,checkpoint_incomplete,livelock

    # The least certainty that alerts.
    # One of suspected, confirmed.
    #certainty: suspected

    # Patterns for the partitions whose jobs alert.
    #partitions: "*"

report:
  # Write a cluster job's incidents beside its output, as its owner.
  #file: true

# Deleted jobs leave daily totals behind. Running jobs are never deleted.
retention:
  # How long the daemon keeps a job after its end.
  #max_age: 90d

  # Past this size of its database, the daemon deletes the oldest jobs.
  #max_size: 1GiB

run:
  # In a Slurm allocation, jobpulse run watches all of its nodes.
  #all_nodes: true

pmix:
  # Ask Open MPI 5 where a stalled job's ranks run. Unset: only in jobpulse run.
  #attach:

# Shell patterns, as a list or with commas between them. Letter case does not
# matter. A list that is given replaces the default.
checkpoint:
  # Names of checkpoint files and directories.
  #names: "*restart*,*.rst,*chk*,*ckpt*,*checkpoint*,*.cpt,wrfrst_*"

  # Names that a checkpoint has until it is complete.
  #temporary_names: "*.tmp*,*.temp,*.temp[!el]*,*_tmp,*.part,*.partial,tmp-checkpoint-*,*.orbax-checkpoint-tmp*,*_step*.cpt"

  # Names of files whose reading and writing is no progress.
  #log_names: "*.log,*.log.*,log,log.*,*[_-]log,*.out,*.err,slurm-*,rsl.*,*heartbeat*,*.lock,*.lck,*.pid"
