"""As much of schema/wire.proto as tests need, with none of jobpulse's code."""
import collections
import struct

HELLO, REPORT, JOB_START, QUERY = 1, 2, 5, 23  # types of frames
AGENT, CLIENT = 1, 3  # roles


def _varint(number):
    low, high = number & 127, number >> 7
    return bytes([low | 128]) + _varint(high) if high else bytes([low])


def encode(fields):
    """From {field number: integer, text, bytes or such a dict}."""
    parts = []
    for number, value in fields.items():
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
            continue
        if isinstance(value, dict):
            value = encode(value)
        elif isinstance(value, str):
            value = value.encode()
        parts += [_varint(number << 3 | 2), _varint(len(value)), value]
    return b"".join(parts)


def decode(message):
    """To {field number: list of integers or bytes}; [] for an absent one."""
    fields = collections.defaultdict(list)
    rest = iter(message)

    def varint(byte):
        return byte if byte < 128 else byte & 127 | varint(next(rest)) << 7

    for byte in rest:
        number, kind = divmod(varint(byte), 8)
        value = varint(next(rest)) if kind in (0, 2) else {1: 8, 5: 4}[kind]
        fields[number].append(
            bytes(next(rest) for _ in range(value)) if kind else value)
    return fields


def frame(kind, fields):
    body = encode(fields)
    return struct.pack(">IH", len(body), kind) + body


def hello(role, node=""):
    return frame(HELLO, {1: 1, 2: 1, 3: role, 4: node})


def query(verb, uid=0):
    return frame(QUERY, {1: 1, 2: verb, 3: "{}", 4: uid})


def job_start(job):
    return frame(JOB_START, {1: {1: job, 2: 1, 3: 0}})


def report(job, world, sequence=1):
    """Of an MPI program with one rank, which advances."""
    return frame(REPORT, {
        1: {1: job, 2: 1, 3: 0}, 2: world, 3: 1, 4: 1, 5: sequence, 6: "0",
        7: 2, 8: sequence, 9: 0, 11: 0, 12: 0, 15: 0, 16: 0, 17: 1, 18: 0,
        19: 0})
