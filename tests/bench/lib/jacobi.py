"""Relaxes a heated plate with mpi4py and NumPy.
Usage: jacobi.py SIZE SECONDS [DIRECTORY SAVE_EVERY]"""
import itertools
import sys
import time

import numpy
from mpi4py import MPI

WORLD = MPI.COMM_WORLD
CHECK_EVERY = 10
PRINT_EVERY = 1000


def exchange_edges(plate):
    above = WORLD.rank - 1 if WORLD.rank > 0 else MPI.PROC_NULL
    below = WORLD.rank + 1 if WORLD.rank < WORLD.size - 1 else MPI.PROC_NULL
    MPI.Request.Waitall([
        WORLD.Irecv(plate[0], above), WORLD.Irecv(plate[-1], below),
        WORLD.Isend(plate[1], above), WORLD.Isend(plate[-2], below)])


def relax(plate):
    """Returns the largest change."""
    new = (plate[:-2, 1:-1] + plate[2:, 1:-1] +
           plate[1:-1, :-2] + plate[1:-1, 2:]) / 4
    change = numpy.abs(new - plate[1:-1, 1:-1]).max()
    plate[1:-1, 1:-1] = new
    return change


def largest(value):
    result = numpy.empty(1)
    WORLD.Allreduce(numpy.array([value]), result, MPI.MAX)
    return result[0]


def main(size, seconds, directory=None, save_every=None):
    plate = numpy.ones((int(size) + 2, int(size) + 2))
    plate[:, 0] = 100
    end = time.monotonic() + float(seconds)
    for step in itertools.count():
        exchange_edges(plate)
        change = relax(plate)
        if directory and step % int(save_every) == 0:
            numpy.save(f"{directory}/plate.{WORLD.rank}.npy", plate)
        if step % CHECK_EVERY == 0:
            change = largest(change)
            if WORLD.rank == 0 and step % PRINT_EVERY == 0:
                print(f"step {step}: change {change:.6f}", flush=True)
            if WORLD.bcast(time.monotonic() > end):
                break


if __name__ == "__main__":
    main(*sys.argv[1:])
