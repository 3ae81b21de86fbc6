! restart.f90 - each pair of ranks has a scratch directory of its own, as on a
! cluster with local disks. Those that find a restart file there load it, and
! the others do not.
module state
  use mpi
  implicit none
  double precision :: field(4096) = 1
contains
  subroutine load_state(reader)
    integer, intent(in) :: reader
    integer :: error
    call MPI_Bcast(field, size(field), MPI_DOUBLE_PRECISION, reader, MPI_COMM_WORLD, error)
    if (error /= MPI_SUCCESS) stop 1
  end subroutine

  function norm() result(total)
    double precision :: total, local
    integer :: error
    local = sum(field**2)
    call MPI_Allreduce(local, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
    total = sqrt(total)
  end function

  subroutine first_guess(rank, ranks)
    integer, intent(in) :: rank, ranks
    character(32) :: path
    logical :: found
    write (path, '(a, i0, a)') 'scratch', rank / 2, '/restart.dat'
    inquire (file=path, exist=found)
    if (found) call load_state(ranks - 1)
    field = field / norm()
  end subroutine
end module

program restart
  use state
  implicit none
  integer :: rank, ranks, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call first_guess(rank, ranks)
  call MPI_Finalize(error)
end program
