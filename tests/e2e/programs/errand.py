"""The calls of errand.c, from mpi4py."""
import os

import mpi4py

mpi4py.rc.threads = False
from mpi4py import MPI  # noqa: E402

other = 1 - MPI.COMM_WORLD.rank
sent, received = bytearray(4), bytearray(4)
pair = MPI.COMM_WORLD.Dup()
pair.Bcast(sent, root=1)
request = pair.Irecv(received)
pair.Send(sent, other, 5)
request.Wait()
request = MPI.COMM_WORLD.Irecv(received, other, 7)
os.write(1, b"pid %d\n" % os.getpid())
request.Wait()
