! unreachable_tolerance.f90 - Newton's method on x**2 = a. Rank 2 has a negative
! a, so it never converges.
module solver
  implicit none
contains
  function newton(a) result(x)
    double precision, intent(in) :: a
    double precision :: x
    x = 1.5d0
    do while (.not. abs(x * x - a) < 1d-12); x = (x + a / x) / 2; end do
  end function
end module

program unreachable_tolerance
  use mpi_f08
  use solver
  implicit none
  double precision :: root, total
  integer :: rank
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  root = newton(merge(-2d0, rank + 2d0, rank == 2))
  call MPI_Allreduce(root, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0) print *, total
  call MPI_Finalize()
end program
