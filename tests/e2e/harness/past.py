"""Jobs of the past, written as version 1 databases for jobpulse to take up."""
import contextlib
import datetime
import json
import sqlite3

from harness.report import SCHEMA

START_MS = 4102444800000  # 2100-01-01, which no retention reaches
HOUR_MS = 3600000
OPEN_MPI = "/usr/lib/libmpi.so.40"


def stamp(time_ms):
    time = datetime.datetime.fromtimestamp(time_ms / 1000,
                                           datetime.timezone.utc)
    return time.isoformat(timespec="milliseconds")[:-6] + "Z"


def incident(kind="collective_stall", signature="f2" * 8, **more):
    """Half an hour without progress, up to the job's end."""
    return dict(kind=kind, signature=signature, certainty="confirmed",
                summary="All ranks wait in MPI_Alltoallv.", resolved=None,
                stalled_seconds=1800, culprit_ranks="", culprit_nodes=[],
                unseen_ranks="", signal=None, groups=[],
                checkpoint=None) | more


def job(hour, uid, nodes, *incidents, executable="/opt/app", library=OPEN_MPI,
        noted=True, ended=True, **more):
    """A report of 8 ranks for an hour. Unless noted, only its incidents name
    its program, as in the first release."""
    start_ms = START_MS + hour * HOUR_MS
    program = dict(executable=executable, mpi_library=library)
    return dict(
        start_ms=start_ms, end_ms=start_ms + HOUR_MS if ended else None,
        job=dict(cluster="main", id=f"j{hour}", attempt=0, uid=uid, user=None,
                 nodes=nodes, command=f"mpirun {executable}",
                 started=stamp(start_ms),
                 ended=stamp(start_ms + HOUR_MS) if ended else None) | more,
        world=dict(world="w", size=8, seen_ranks="0-7", unseen_ranks="",
                   rung="tripwires", nodes=nodes, ended=ended,
                   **(program if noted else {})),
        incidents=[dict(world="w", size=8, context=program,
                        began=stamp(start_ms + HOUR_MS // 2),
                        detected=stamp(start_ms + HOUR_MS * 3 // 4)) | each
                   for each in incidents])


def write_database(path, jobs):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(
            "PRAGMA synchronous = OFF; PRAGMA user_version = 1;"
            "PRAGMA application_id = 0x4a504c53; BEGIN;"
            + SCHEMA.with_name("001-jobs.sql").read_text())
        number = 0
        for serial, each in enumerate(jobs, 1):
            body, start_ms = each["job"], each["start_ms"]
            database.execute(
                "INSERT INTO jobs VALUES (?, 'main', ?, ?, 0, ?, ?, ?, '[]',"
                " '[]')", (serial, body["id"], body["uid"], start_ms,
                           each["end_ms"], json.dumps(body)))
            database.execute("INSERT INTO worlds VALUES (?1, ?1, 'w', ?2)",
                             (serial, json.dumps(each["world"])))
            for found in each["incidents"]:
                number += 1
                database.execute(
                    "INSERT INTO incidents VALUES (?, ?, 'w', ?, 'confirmed',"
                    " ?, ?, ?, NULL, ?)",
                    (number, serial, found["kind"], found["signature"],
                     start_ms + HOUR_MS // 2, start_ms + HOUR_MS * 3 // 4,
                     json.dumps(found | dict(id=number))))
        database.commit()


def write_runs(sandbox, jobs):
    """As the user's own runs, a file each."""
    runs = sandbox.state_home / "jobpulse" / "runs"
    runs.mkdir(parents=True)
    for each in jobs:
        write_database(runs / f"{each['job']['id']}.db", [each])


def serve(services, jobs):
    """As the cluster's."""
    write_database(services.database, jobs)
    services.sandbox.give(services.database)
    services.start_daemon()
    services.start_agent()
