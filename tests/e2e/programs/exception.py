"""Rank 2 raises an exception, and mpi4py then calls MPI_Finalize at exit."""
import sys

import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
weights = {0: 1.0, 1: 0.5, 3: 0.25}
total = numpy.zeros(64)
for step in range(10):
    weight = weights[world.rank] if step == 5 else 1.0
    if sys.argv[1:] == ["objects"]:
        world.allreduce(weight)
    else:
        world.Allreduce(numpy.full(64, weight), total)
