"""Rank 1 reads a string at an address that is not mapped."""
import ctypes
import faulthandler

from mpi4py import MPI

faulthandler.enable()
MPI.COMM_WORLD.Barrier()
if MPI.COMM_WORLD.rank == 1:
    ctypes.string_at(16)
MPI.COMM_WORLD.Barrier()
