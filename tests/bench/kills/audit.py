"""Compares what the product kept and sent with the campaign's own records."""
import collections
import json


class Audit:
    """Each check yields a sentence for each violation."""

    def __init__(self, remains, jobs, received):
        self.remains = remains
        self.jobs = jobs
        self.received = received
        self.acknowledged, self.last = remains[-1]
        self.messages = {name: json.loads(body) for name, body in received}
        self.queued = set().union(*(each.outbox for _, each in remains))

    def damage(self):
        for _, snapshot in self.remains:
            yield from map(str, snapshot.damage)

    def lost_events(self):
        yield from {f"{event} is not in the database"
                    for events, snapshot in self.remains for event in events
                    if not snapshot.holds(event)}

    def lost_hooks(self):
        for job in self.jobs:
            stored = self.last.jobs.get(job.id, {})
            if stored.get("partition") != "from-the-hook":
                yield f"the prolog of {job.id} left no trace"
            if stored.get("exit_code") != job.exit_code:
                yield f"the epilog of {job.id} left no trace"

    def lost_incidents(self):
        told = [(each["data"]["incident"], each["data"]["job"]["id"])
                for each in self.messages.values()]
        stored = [(incident, incident["job"]) for _, snapshot in self.remains
                  for incident in snapshot.incidents.values()]
        yield from {
            f"incident {incident['id']} of {job} is gone"
            for incident, job in told + stored
            if self.last.incidents.get(incident["id"], {}).get("job") != job}

    def doubled_incidents(self):
        for job in self.jobs:
            found = self.last.incidents_of(job.id)
            if len(found) > (job.fate != "healthy"):
                yield f"{job.id} ({job.fate}) has " + "; ".join(
                    f"{each['kind']} at {each['detected']}: {each['summary']}"
                    for each in found)
            elif job.fate == "cancelled" and found and found[0]["resolved"]:
                yield f"{job.id} never moved again, but is said to have"

    def lost_alerts(self):
        for name in self.queued - self.messages.keys():
            yield f"message {name} was queued and never arrived"

    def wrong_alerts(self):
        """With repeats dropped by their id, each incident opens once, first,
        and is resolved once, last, unless it is a one-off."""
        stories = collections.defaultdict(list)
        for message in self.messages.values():
            stories[message["data"]["incident"]["id"]].append(message)
        for number, incident in self.last.incidents.items():
            story = stories[number]
            types = [each["type"].removeprefix("incident.") for each in story]
            one_off = story and story[0]["data"]["alert"]["one_off"]
            updates = ["updated"] * types.count("updated")
            if types != ["opened", *updates, *["resolved"] * (not one_off)]:
                yield (f"of incident {number} ({incident['kind']}, "
                       f"{incident['job']}) the receiver heard {types}")
        for name, body in self.received:
            if json.loads(body) != self.messages[name]:
                yield f"the repeats of message {name} differ"

    def harm(self):
        for job in self.jobs:
            result = job.result
            if job.fate in ("healthy", "resumes") and (
                    job.process.status != 0 or not result):
                yield f"{job.id} failed: {job.process.transcript()}"
            elif job.fate == "healthy" and (
                    job.seen_stopped or int(result["interrupted"])
                    or int(result["continued"])):
                yield f"{job.id} was stopped or interrupted: {result[0]}"
