"""Takes seven steps, and iterates for ever in a phase of the last."""
import time

import jobpulse
from mpi4py import MPI

for step in range(1, 8):
    jobpulse.step(step)
    with jobpulse.phase("output"):
        MPI.COMM_WORLD.Barrier()
with jobpulse.phase("solve", 0.5):
    while MPI.COMM_WORLD.allreduce(1.0) > 0:
        time.sleep(0.005)
jobpulse.steps_done()
