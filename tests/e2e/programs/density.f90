! Rank 1 divides by a volume of zero.
program density
  use mpi
  implicit none
  integer :: rank, error
  real(8) :: rho

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  rho = 2.5d0 / real(rank - 1, 8)
  call MPI_Allreduce(MPI_IN_PLACE, rho, 1, MPI_DOUBLE_PRECISION, MPI_SUM, &
                     MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program density
