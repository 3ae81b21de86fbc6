! The calls of errand.c, from Fortran. Needs -cpp; BINDING is 77, 90 or 2008.
program errand
#if BINDING == 2008
  use mpi_f08
  type(MPI_Comm) :: pair
  type(MPI_Request) :: request
#else
#if BINDING == 90
  use mpi
#else
  include 'mpif.h'
#endif
  integer :: pair, request
#endif
  integer :: rank, other, sent, received, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  other = 1 - rank
  sent = 1
  call MPI_Comm_dup(MPI_COMM_WORLD, pair, error)
  call MPI_Bcast(sent, 1, MPI_INTEGER, 1, pair, error)
  call MPI_Irecv(received, 1, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, &
                 pair, request, error)
  call MPI_Send(sent, 1, MPI_INTEGER, other, 5, pair, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  call MPI_Irecv(received, 1, MPI_INTEGER, other, 7, MPI_COMM_WORLD, &
                 request, error)
  print '(a, i0)', 'pid ', getpid()
  flush(6)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  call MPI_Finalize(error)
end program
