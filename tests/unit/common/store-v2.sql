-- A database as version 2 wrote it, which every later version must read.
-- Never change this file.
PRAGMA application_id = 1246776403;
PRAGMA user_version = 2;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE activity (
    job  INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    body TEXT NOT NULL
);
INSERT INTO "activity" VALUES(1,'{"charts":[{"world":"w","size":2,"start_ms":1798205147509,"ticks":2,"measure":0,"whole":[1,0,"a2 1 0 0 -;w2 0 0 0 -;"],"recent":[1,0,""]}],"omitted":0}');
CREATE TABLE alert_members (
    incident INTEGER NOT NULL REFERENCES incidents ON DELETE CASCADE,
    endpoint TEXT NOT NULL,
    alert    INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
    PRIMARY KEY (incident, endpoint)
);
CREATE TABLE alerts (
    serial   INTEGER PRIMARY KEY AUTOINCREMENT,
    endpoint TEXT NOT NULL,
    topic    TEXT NOT NULL, -- an incident, a mount or a node
    id       TEXT NOT NULL,
    opened   TEXT NOT NULL,
    subject  TEXT NOT NULL,
    one_off  INTEGER NOT NULL,
    jobs     INTEGER NOT NULL DEFAULT 0,
    state    TEXT,          -- what the latest message said, in short
    body     TEXT,          -- that message
    UNIQUE (endpoint, topic)
);
CREATE TABLE audit (
    incident INTEGER PRIMARY KEY REFERENCES incidents ON DELETE CASCADE,
    job      INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    outcome  TEXT NOT NULL,
    settled  INTEGER NOT NULL, -- 0 for a skip that may yet give way
    time_ms  INTEGER NOT NULL,
    body     TEXT NOT NULL,
    whole    TEXT NOT NULL -- the body with what only admins see
);
CREATE TABLE checkpoints (
    serial   INTEGER PRIMARY KEY,
    job      INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    pattern  TEXT,
    files    INTEGER,
    bytes    INTEGER,
    began_ms INTEGER,
    ended_ms INTEGER,
    body     TEXT NOT NULL
);
CREATE TABLE daily_incidents (
    day          TEXT NOT NULL,
    kind         TEXT NOT NULL,
    signature    TEXT NOT NULL, -- '' for all past the day's limit
    incidents    INTEGER NOT NULL,
    rank_seconds INTEGER NOT NULL, -- without progress
    PRIMARY KEY (day, kind, signature)
) WITHOUT ROWID;
CREATE TABLE daily_jobs (
    day            TEXT PRIMARY KEY,
    jobs           INTEGER NOT NULL,
    with_incidents INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE incident_digests (
    incident     INTEGER PRIMARY KEY REFERENCES incidents ON DELETE CASCADE,
    executable   TEXT,
    mpi_library  TEXT,
    culprits     TEXT NOT NULL,    -- nodes
    guessed      INTEGER NOT NULL,
    idle_percent INTEGER NOT NULL, -- 100 for each rank that loses all its time
    stalled_ms   INTEGER NOT NULL,
    lasting      INTEGER NOT NULL, -- unresolved, and its world not seen to end
    body         TEXT NOT NULL     -- the few members that a list shows
);
INSERT INTO "incident_digests" VALUES(1,NULL,NULL,'',0,200,20000,0,'{"summary":"Both ranks wait in MPI_Recv.","size":2,"culprit_ranks":"","culprit_nodes":[]}');
CREATE TABLE incidents (
    id          INTEGER PRIMARY KEY,
    job         INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    world       TEXT,
    kind        TEXT NOT NULL,
    certainty   TEXT NOT NULL,
    signature   TEXT,
    began_ms    INTEGER,
    detected_ms INTEGER,
    resolved_ms INTEGER,
    body        TEXT NOT NULL
);
INSERT INTO "incidents" VALUES(1,1,'w','deadlock','confirmed','6889b04ac5a96ad8',1798205127709,1798205147812,1798205147825,'{"id":1,"world":"w","began":"2026-12-25T13:25:27.709Z","detected":"2026-12-25T13:25:47.812Z","resolved":"2026-12-25T13:25:47.825Z","kind":"deadlock","certainty":"confirmed","signature":"6889b04ac5a96ad8","summary":"Both ranks wait in MPI_Recv.","culprit_ranks":"","culprit_nodes":[],"culprit_basis":null,"notes":["No single culprit: stacks show where ranks wait, but not for whom."],"next_step":"each rank waits to receive and none sends. Check the order of the calls, and their sources, tags and communicators.","size":2,"unseen_ranks":"","rung":"tripwires","starting":false,"transport":null,"parting_frame":null,"split_follows_nodes":false,"signal":null,"checkpoint":null,"context":{"executable":null,"mpi_library":null,"transports":[],"directory":null,"file_system":null},"groups":[{"ranks":"0-1","count":2,"state":"waiting","call":"MPI_Recv","nodes":["n1"],"transport":null,"working":false,"locked_ranks":"","frames":[]}],"omitted":{"groups":0,"ranks":0},"threads":[],"stalled_seconds":20}');
CREATE TABLE job_digests (
    job      INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    user     TEXT,
    watched  INTEGER NOT NULL, -- it had ranks
    launch   INTEGER,          -- a hash of the owner and the command line
    nodes    TEXT NOT NULL,
    programs TEXT NOT NULL     -- each an executable, a tab and its MPI library
);
INSERT INTO "job_digests" VALUES(1,NULL,1,6217716827325448981,'n1
','/opt/app	
');
CREATE TABLE jobs (
    serial     INTEGER PRIMARY KEY,
    cluster    TEXT NOT NULL,
    id         TEXT NOT NULL,
    uid        INTEGER NOT NULL,
    attempt    INTEGER NOT NULL,
    started_ms INTEGER,
    ended_ms   INTEGER, -- NULL while it runs, or if its end was not seen
    body       TEXT NOT NULL,
    notices    TEXT NOT NULL DEFAULT '[]',
    timeline   TEXT NOT NULL DEFAULT '[]',
    UNIQUE (id, uid, attempt, cluster)
);
INSERT INTO "jobs" VALUES(1,'main','7',0,0,1798205147509,1798205147812,'{"cluster":"main","id":"7","attempt":0,"uid":0,"user":null,"nodes":["n1"],"command":"mpirun ./app","directory":null,"started":"2026-12-25T13:25:47.509Z","ended":"2026-12-25T13:25:47.812Z","exit_code":null,"signal":"SIGTERM"}','[]','[]');
CREATE TABLE marks (
    name  TEXT PRIMARY KEY,
    value INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE outbox (
    serial    INTEGER PRIMARY KEY AUTOINCREMENT,
    endpoint  TEXT NOT NULL,
    topic     TEXT NOT NULL,
    alert     INTEGER NOT NULL, -- which may be over
    opens     INTEGER NOT NULL,
    queued_ms INTEGER NOT NULL,
    refusals  INTEGER NOT NULL DEFAULT 0,
    body      TEXT NOT NULL
);
CREATE TABLE silences (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    expires_ms INTEGER NOT NULL,
    body       TEXT NOT NULL
);
CREATE TABLE worlds (
    serial INTEGER PRIMARY KEY,
    job    INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    name   TEXT NOT NULL,
    body   TEXT NOT NULL,
    UNIQUE (job, name)
);
INSERT INTO "worlds" VALUES(1,1,'w','{"world":"w","size":2,"seen_ranks":"0-1","unseen_ranks":"","rung":"tripwires","nodes":["n1"],"executable":"/opt/app"}');
CREATE INDEX jobs_by_start ON jobs (started_ms);
CREATE INDEX jobs_by_end ON jobs (ended_ms);
CREATE INDEX jobs_by_owner ON jobs (uid, started_ms);
CREATE INDEX incidents_by_job ON incidents (job);
CREATE INDEX incidents_by_kind ON incidents (kind, certainty, detected_ms);
CREATE INDEX incidents_by_signature ON incidents (signature);
CREATE INDEX incidents_by_detection ON incidents (detected_ms);
CREATE INDEX audit_by_job ON audit (job);
CREATE INDEX audit_by_time ON audit (time_ms);
CREATE INDEX checkpoints_by_job ON checkpoints (job);
CREATE INDEX alert_members_by_alert ON alert_members (alert);
CREATE INDEX outbox_by_topic ON outbox (endpoint, topic);
CREATE INDEX outbox_by_turn ON outbox (endpoint, refusals);
DELETE FROM "sqlite_sequence";
COMMIT;
