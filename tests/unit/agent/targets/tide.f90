! A module procedure and an external one, with a large automatic array.
module waves
contains
  subroutine advance(n)
    integer :: n
    real :: work(n)

    work = 1
    call hold(work) ! at: advance
  end subroutine
end module

subroutine hold(work)
  real :: work(*)

  print *, work(1)
  flush (6)
  read *, work(1) ! at: hold
end subroutine

program tide
  use waves

  call advance(100000) ! at: tide
end program
