! Takes seven steps, and iterates for ever in a phase of the last.
program stepper
  use jobpulse
  use mpi
  implicit none
  integer :: step, error
  real(8) :: residual

  call MPI_Init(error)
  do step = 1, 7
    call jobpulse_step(step)
    call jobpulse_phase_begin('output', 0)
    call jobpulse_phase_end()
  end do
  call jobpulse_phase_begin('solve   ', 0.5)
  residual = 1
  do while (residual > 0)
    call MPI_Allreduce(MPI_IN_PLACE, residual, 1, MPI_DOUBLE_PRECISION, &
                       MPI_MAX, MPI_COMM_WORLD, error)
  end do
  call jobpulse_steps_done()
  call MPI_Finalize(error)
end program
