-- What a job's ranks did over time, in the short form that
-- common/activity/chart.h describes.
CREATE TABLE activity (
    job  INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    body TEXT NOT NULL
);

-- What the history's questions need of the bodies, so that they parse none.
-- jobpulse fills in the missing rows whenever it opens a database. In a list,
-- each item ends with a line feed.
CREATE TABLE job_digests (
    job      INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    user     TEXT,
    watched  INTEGER NOT NULL, -- it had ranks
    launch   INTEGER,          -- a hash of the owner and the command line
    nodes    TEXT NOT NULL,
    programs TEXT NOT NULL     -- each an executable, a tab and its MPI library
);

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
