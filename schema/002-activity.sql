-- What a job's ranks did over time, in the short form that
-- common/activity/chart.h describes.
CREATE TABLE activity (
    job  INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    body TEXT NOT NULL
);
