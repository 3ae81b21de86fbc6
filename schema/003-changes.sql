-- The jobs that were written or deleted lately, in order, so that a reader that
-- keeps the digests in memory need read only those again. Each write of a job
-- replaces its digest.
CREATE TABLE job_changes (
    number INTEGER PRIMARY KEY,
    job    INTEGER NOT NULL
);

CREATE TRIGGER job_written AFTER INSERT ON job_digests BEGIN
    INSERT INTO job_changes (job) VALUES (new.job);
END;

CREATE TRIGGER job_deleted AFTER DELETE ON jobs BEGIN
    INSERT INTO job_changes (job) VALUES (old.serial);
END;

CREATE TRIGGER job_changes_bounded AFTER INSERT ON job_changes BEGIN
    DELETE FROM job_changes WHERE number <= new.number - 50000;
END;
