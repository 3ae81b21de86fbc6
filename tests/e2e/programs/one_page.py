"""one_page C_LIBRARY FORTRAN_LIBRARY ORDER - reports in three languages, in
that order, before and after a fork. Prints what the process's pages say."""
import ctypes
import json
import os
import struct
import sys
from pathlib import Path

import jobpulse


def read_page(path):
    data = path.read_bytes()
    step, done = struct.unpack_from("qq", data, 24)
    phases = [[name.partition(b"\0")[0].decode(), seconds]
              for serial, _, seconds, name
              in sorted(struct.iter_unpack("qqd64s", data[56:])) if serial]
    return [step, done, phases]


def print_pages():
    print(json.dumps([read_page(path)
                      for path in list(Path("/proc/self/fd").iterdir())
                      if "jobpulse-steps" in os.path.realpath(path)]),
          flush=True)


def in_python():
    jobpulse.phase_begin("p")
    jobpulse.step(43)


reporters = dict(c=ctypes.CDLL(sys.argv[1]).report,
                 f=ctypes.CDLL(sys.argv[2]).report, p=in_python)
for language in sys.argv[3]:
    reporters[language]()
if os.fork() == 0:
    reporters[sys.argv[3][0]]()
else:
    os.wait()
print_pages()
