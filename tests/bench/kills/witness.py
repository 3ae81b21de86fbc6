"""Keeps its own record of the spool, and reads copies of the database."""
import contextlib
import json
import os
import shutil
import sqlite3
from typing import NamedTuple

from harness import wire

FAULTED = 3


class Event(NamedTuple):
    """What a file in the spool tells the daemon."""
    job: str
    what: str  # "start", "end", "crash", "world's end" or "death"
    detail: object = None  # an exit code, or a world

    @classmethod
    def read(cls, data):
        spooled = wire.decode(data)
        body, = spooled[3] + spooled[4] + spooled[5]
        fields = wire.decode(body)
        job = wire.decode(fields[1][0])[1][0].decode()
        if spooled[4]:
            return cls(job, "start")
        if spooled[5]:
            return cls(job, "end", next(iter(fields[2]), None))
        if any(wire.decode(death)[4] == [FAULTED] for death in fields[45]):
            return cls(job, "crash")
        return cls(job, "world's end" if fields[19][0] else "death",
                   fields[2][0].decode())


class SpoolWitness:
    """An event is acknowledged once its file is gone. No file is missed, as
    the daemon acknowledges none for many seconds."""

    def __init__(self, directory):
        self._directory = directory
        self.waiting = {}
        self.acknowledged = []

    def look(self):
        names = set()
        with contextlib.suppress(FileNotFoundError):
            names = set(filter(str.isdigit, os.listdir(self._directory)))
        for name in sorted(self.waiting.keys() - names):
            self.acknowledged.append(self.waiting.pop(name))
        for name in names - self.waiting.keys():
            self.waiting[name] = Event.read(
                (self._directory / name).read_bytes())

    def watch(self):
        while True:
            self.look()
            yield


class Snapshot:
    """What a dead daemon has left. It reads a copy, since opening the files
    themselves would do the next daemon's recovery for it."""

    def __init__(self, database, scratch):
        scratch.mkdir()
        for path in database.parent.glob(f"{database.name}*"):
            shutil.copy(path, scratch)
        with contextlib.closing(
                sqlite3.connect(scratch / database.name)) as copy:
            self._read(copy)
        shutil.rmtree(scratch)

    def _read(self, copy):
        def bodies(table):
            return [(job, json.loads(body)) for job, body in copy.execute(
                f"SELECT jobs.id, {table}.body FROM {table}"
                " JOIN jobs ON jobs.serial = job")]

        self.damage = [row for check in ("integrity_check", "foreign_key_check")
                       for row in copy.execute(f"PRAGMA {check}")
                       if row != ("ok",)]
        self.jobs = {job: json.loads(body) for job, body
                     in copy.execute("SELECT id, body FROM jobs")}
        self.worlds = {(job, world["world"]): world
                       for job, world in bodies("worlds")}
        self.incidents = {incident["id"]: incident | {"job": job}
                          for job, incident in bodies("incidents")}
        self.outbox = {json.loads(body)["id"] for body,
                       in copy.execute("SELECT body FROM outbox")}

    def incidents_of(self, job):
        return [each for each in self.incidents.values() if each["job"] == job]

    def holds(self, event):
        job = self.jobs.get(event.job)
        world = self.worlds.get((event.job, event.detail))
        if not job or event.what == "start":
            return bool(job)
        if event.what == "end":
            return job["ended"] and event.detail in (None, job["exit_code"])
        if event.what == "crash":
            return "crash" in [each["kind"]
                               for each in self.incidents_of(event.job)]
        return world and (world["ended"] or event.what == "death")
