! A library that ends its caller's phase, and reports a step and a phase.
subroutine report() bind(c)
  use jobpulse
  implicit none

  call jobpulse_phase_end()
  call jobpulse_phase_begin(repeat('f', 100), 7)
  call jobpulse_step(42)
  call jobpulse_steps_done()
end subroutine
