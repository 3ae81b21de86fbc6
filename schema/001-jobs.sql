-- Migration N takes a database from user_version N-1 to N. A released
-- migration never changes.
--
-- Each body is a JSON object as in report.schema.json. The other columns
-- repeat what queries select by. Times are milliseconds since 1970.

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
CREATE INDEX jobs_by_start ON jobs (started_ms);
CREATE INDEX jobs_by_end ON jobs (ended_ms);
CREATE INDEX jobs_by_owner ON jobs (uid, started_ms);

CREATE TABLE worlds (
    serial INTEGER PRIMARY KEY,
    job    INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    name   TEXT NOT NULL,
    body   TEXT NOT NULL,
    UNIQUE (job, name)
);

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
CREATE INDEX incidents_by_job ON incidents (job);
CREATE INDEX incidents_by_kind ON incidents (kind, certainty, detected_ms);
CREATE INDEX incidents_by_signature ON incidents (signature);
CREATE INDEX incidents_by_detection ON incidents (detected_ms);

CREATE TABLE audit (
    incident INTEGER PRIMARY KEY REFERENCES incidents ON DELETE CASCADE,
    job      INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    outcome  TEXT NOT NULL,
    settled  INTEGER NOT NULL, -- 0 for a skip that may yet give way
    time_ms  INTEGER NOT NULL,
    body     TEXT NOT NULL,
    whole    TEXT NOT NULL -- the body with what only admins see
);
CREATE INDEX audit_by_job ON audit (job);
CREATE INDEX audit_by_time ON audit (time_ms);

-- Totals of the jobs that retention has deleted. A day is YYYY-MM-DD in UTC:
-- that of a job's end, or of an incident's detection.
CREATE TABLE daily_jobs (
    day            TEXT PRIMARY KEY,
    jobs           INTEGER NOT NULL,
    with_incidents INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE daily_incidents (
    day          TEXT NOT NULL,
    kind         TEXT NOT NULL,
    signature    TEXT NOT NULL, -- '' for all past the day's limit
    incidents    INTEGER NOT NULL,
    rank_seconds INTEGER NOT NULL, -- without progress
    PRIMARY KEY (day, kind, signature)
) WITHOUT ROWID;

-- The highest numbers that deleted rows had, which are not to be used again.
CREATE TABLE marks (
    name  TEXT PRIMARY KEY,
    value INTEGER NOT NULL
) WITHOUT ROWID;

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
CREATE INDEX checkpoints_by_job ON checkpoints (job);

-- What each web hook has been told is open. Endpoints are known by name alone.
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

CREATE TABLE alert_members (
    incident INTEGER NOT NULL REFERENCES incidents ON DELETE CASCADE,
    endpoint TEXT NOT NULL,
    alert    INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
    PRIMARY KEY (incident, endpoint)
);
CREATE INDEX alert_members_by_alert ON alert_members (alert);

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
CREATE INDEX outbox_by_topic ON outbox (endpoint, topic);
CREATE INDEX outbox_by_turn ON outbox (endpoint, refusals);

CREATE TABLE silences (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    expires_ms INTEGER NOT NULL,
    body       TEXT NOT NULL
);
