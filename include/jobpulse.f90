! jobpulse.f90 - lets an application tell jobpulse its steps and long phases.
!
! Compile it with the application; there is nothing else to link. The calls
! cannot fail, and suit any thread. docs/steps.md is the manual. The page that
! they write is the one of jobpulse.h, which C and Python code shares. It needs
! Fortran 2003, and Linux with glibc 2.27 or later.
module jobpulse
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: jobpulse_step, jobpulse_steps_done
  public :: jobpulse_phase_begin, jobpulse_phase_end

  ! The application has reached this step. Any other number than the last one
  ! is progress.
  interface jobpulse_step
    module procedure step_32, step_64
  end interface

  ! Asks for the job to be left alone until jobpulse_phase_end, but for no
  ! longer than expected_seconds; 0 sets no limit. Phases nest.
  interface jobpulse_phase_begin
    module procedure begin_32, begin_64, begin_float, begin_double
  end interface

  integer, parameter :: i8 = c_int64_t, slots = 16, name_bytes = 64
  character(*), parameter :: page_name = 'jobpulse-steps'
  integer(c_size_t), parameter :: page_bytes = 1464
  integer(c_int), parameter :: read_write = 3

  type, bind(c) :: phase_t
    integer(i8) :: serial, thread
    real(c_double) :: seconds
    character(kind=c_char) :: name(name_bytes)
  end type

  type, bind(c) :: page_t
    integer(c_int32_t) :: magic, version
    integer(i8) :: owner, changes, step, done, serial, excess
    type(phase_t) :: phases(slots)
  end type

  type, bind(c) :: dirent_t
    integer(i8) :: inode, offset
    character(kind=c_char) :: length_and_type(3), name(16)
  end type

  ! The page's address (-1 without one), and the process that it is good for.
  integer(c_intptr_t), volatile, save :: address = -1
  integer(c_int), volatile, save :: attached_pid = 0

  interface
    integer(c_int) function c_getpid() bind(c, name='getpid')
      import
    end function
    integer(i8) function c_pthread_self() bind(c, name='pthread_self')
      import
    end function
    type(c_ptr) function c_opendir(path) bind(c, name='opendir')
      import
      character(kind=c_char), intent(in) :: path(*)
    end function
    type(c_ptr) function c_readdir(dir) bind(c, name='readdir')
      import
      type(c_ptr), value :: dir
    end function
    integer(c_int) function c_dirfd(dir) bind(c, name='dirfd')
      import
      type(c_ptr), value :: dir
    end function
    integer(c_int) function c_closedir(dir) bind(c, name='closedir')
      import
      type(c_ptr), value :: dir
    end function
    integer(c_int) function c_close(fd) bind(c, name='close')
      import
      integer(c_int), value :: fd
    end function
    integer(c_int) function c_fcntl(fd, command, least) bind(c, name='fcntl')
      import
      integer(c_int), value :: fd, command, least
    end function
    integer(c_int) function c_flock(fd, operation) bind(c, name='flock')
      import
      integer(c_int), value :: fd, operation
    end function
    integer(c_int) function c_usleep(microseconds) bind(c, name='usleep')
      import
      integer(c_int), value :: microseconds
    end function
    integer(c_int) function c_atoi(text) bind(c, name='atoi')
      import
      character(kind=c_char), intent(in) :: text(*)
    end function
    integer(c_int) function c_getrlimit(which, limits) bind(c, name='getrlimit')
      import
      integer(c_int), value :: which
      integer(i8), intent(inout) :: limits(2)
    end function
    integer(c_int) function c_memfd(name, flags) bind(c, name='memfd_create')
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: flags
    end function
    integer(c_long) function c_readlinkat(dir, path, link, bytes) &
        bind(c, name='readlinkat')
      import
      integer(c_int), value :: dir
      character(kind=c_char), intent(in) :: path(*)
      character(kind=c_char), intent(inout) :: link(*)
      integer(c_size_t), value :: bytes
    end function
    integer(c_long) function c_pread(fd, word, bytes, at) bind(c, name='pread')
      import
      integer(c_int), value :: fd
      integer(i8), intent(inout) :: word
      integer(c_size_t), value :: bytes
      integer(i8), value :: at
    end function
    integer(c_long) function c_write(fd, page, bytes) bind(c, name='write')
      import
      integer(c_int), value :: fd
      type(page_t), intent(in) :: page
      integer(c_size_t), value :: bytes
    end function
    integer(c_intptr_t) function c_mmap(hint, bytes, access, flags, fd, at) &
        bind(c, name='mmap')
      import
      type(c_ptr), value :: hint
      integer(c_size_t), value :: bytes
      integer(c_int), value :: access, flags, fd
      integer(i8), value :: at
    end function
  end interface

contains

  ! The procedures are recursive so that each thread has its own variables.

  ! A lock that all of the process's users of the page share. It is given up on
  ! after 0.1 s, so nothing can deadlock on it.
  recursive function lock_page() result(dir)
    integer(c_int), parameter :: exclusive_at_once = 6
    type(c_ptr) :: dir
    integer :: try, ignored

    dir = c_opendir('/proc/self/fd' // c_null_char)
    if (.not. c_associated(dir)) return
    do try = 1, 1000
      if (c_flock(c_dirfd(dir), exclusive_at_once) == 0) return
      ignored = c_usleep(100_c_int)
    end do
  end function

  recursive subroutine unlock_page(dir)
    integer(c_int), parameter :: release = 8
    type(c_ptr), intent(in) :: dir
    integer :: ignored

    if (.not. c_associated(dir)) return
    ignored = c_flock(c_dirfd(dir), release)
    ignored = c_closedir(dir)
  end subroutine

  ! The descriptor of the process's page, or -1. Closes one that was inherited.
  recursive function find_page(dir) result(fd)
    character(*), parameter :: wanted = '/memfd:' // page_name // ' (deleted)'
    integer(c_size_t), parameter :: room = len(wanted) + 1
    type(c_ptr), intent(in) :: dir
    character(kind=c_char, len=room) :: link
    type(dirent_t), pointer :: item
    type(c_ptr) :: next
    integer(c_int) :: fd
    integer(i8) :: owner, ignored

    do
      fd = -1
      next = c_readdir(dir)
      if (.not. c_associated(next)) return
      call c_f_pointer(next, item)
      link = ''
      ignored = c_readlinkat(c_dirfd(dir), item%name, link, room)
      if (link /= wanted) cycle
      fd = c_atoi(item%name)
      owner = 0
      ignored = c_pread(fd, owner, 8_c_size_t, 8_i8)
      if (owner == c_getpid()) return
      if (owner /= 0) ignored = c_close(fd)
    end do
  end function

  ! What a program prints to a stream that is closed must not land on the page.
  recursive function lifted(low) result(fd)
    integer(c_int), parameter :: duplicate_close_on_exec = 1030, past_streams = 3
    integer(c_int), intent(in) :: low
    integer(c_int) :: fd, ignored

    fd = low
    if (low < 0 .or. low >= past_streams) return
    fd = c_fcntl(low, duplicate_close_on_exec, past_streams)
    ignored = c_close(low)
  end function

  recursive function create_page() result(fd)
    integer(c_int), parameter :: file_size_limit = 1, close_on_exec = 1
    integer(c_int32_t), parameter :: magic = int(z'4A505354', c_int32_t)
    integer(c_int) :: fd, ignored
    integer(i8) :: limits(2)
    type(page_t) :: page

    ! To write past the limit would raise SIGXFSZ.
    fd = -1
    limits = 0
    ignored = c_getrlimit(file_size_limit, limits)
    if (limits(1) >= 0 .and. limits(1) < page_bytes) return
    page = page_t(magic, 1, c_getpid(), 0, 0, 0, 0, 0, &
                  phase_t(0, 0, 0, c_null_char))
    fd = lifted(c_memfd(page_name // c_null_char, close_on_exec))
    if (fd < 0) return
    if (c_write(fd, page, page_bytes) == page_bytes) return
    ignored = c_close(fd)
    fd = -1
  end function

  ! Null without a page. The child of a fork starts afresh.
  recursive function own_page() result(page)
    integer(c_int), parameter :: shared = 1
    type(page_t), pointer :: page
    integer(c_int) :: fd
    type(c_ptr) :: dir

    if (attached_pid /= c_getpid()) then
      dir = lock_page()
      fd = -1
      if (c_associated(dir)) then
        fd = find_page(dir)
        if (fd < 0) fd = create_page()
      end if
      address = c_mmap(c_null_ptr, page_bytes, read_write, shared, fd, 0_i8)
      attached_pid = c_getpid()
      call unlock_page(dir)
    end if
    nullify (page)
    if (address /= -1) call c_f_pointer(transfer(address, c_null_ptr), page)
  end function

  recursive subroutine step_64(step)
    integer(i8), intent(in) :: step
    type(page_t), pointer, volatile :: page

    page => own_page()
    if (.not. associated(page)) return
    if (page%changes /= 0 .and. page%step == step .and. page%done == 0) return
    page%step = step
    page%changes = page%changes + 1
    page%done = 0
  end subroutine

  recursive subroutine step_32(step)
    integer(c_int32_t), intent(in) :: step

    call step_64(int(step, i8))
  end subroutine

  ! No more steps are to be expected, until jobpulse_step is called again.
  recursive subroutine jobpulse_steps_done()
    type(page_t), pointer, volatile :: page

    page => own_page()
    if (associated(page)) page%done = 1
  end subroutine

  recursive subroutine begin_double(name, expected_seconds)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: expected_seconds
    type(page_t), pointer, volatile :: page
    type(c_ptr) :: dir
    integer :: slot, i

    page => own_page()
    if (.not. associated(page)) return
    dir = lock_page()
    do slot = 1, slots
      if (page%phases(slot)%serial == 0) exit
    end do
    if (slot > slots) then
      page%excess = page%excess + 1
    else
      page%phases(slot)%name = c_null_char
      do i = 1, min(len_trim(name), name_bytes - 1)
        page%phases(slot)%name(i) = name(i:i)
      end do
      page%phases(slot)%seconds = expected_seconds
      page%phases(slot)%thread = c_pthread_self()
      page%serial = page%serial + 1
      page%phases(slot)%serial = page%serial
    end if
    call unlock_page(dir)
  end subroutine

  recursive subroutine begin_float(name, expected_seconds)
    character(*), intent(in) :: name
    real(c_float), intent(in) :: expected_seconds

    call begin_double(name, real(expected_seconds, c_double))
  end subroutine

  recursive subroutine begin_32(name, expected_seconds)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: expected_seconds

    call begin_double(name, real(expected_seconds, c_double))
  end subroutine

  recursive subroutine begin_64(name, expected_seconds)
    character(*), intent(in) :: name
    integer(i8), intent(in) :: expected_seconds

    call begin_double(name, real(expected_seconds, c_double))
  end subroutine

  ! Ends the calling thread's latest phase, or else the process's.
  recursive subroutine jobpulse_phase_end()
    type(page_t), pointer, volatile :: page
    integer(i8) :: serials(slots)
    logical :: own(slots)
    type(c_ptr) :: dir

    page => own_page()
    if (.not. associated(page)) return
    dir = lock_page()
    serials = page%phases%serial
    own = page%phases%thread == c_pthread_self() .and. serials /= 0
    if (.not. any(own)) own = .true.
    if (page%excess > 0) then
      page%excess = page%excess - 1
    else
      page%phases(maxloc(serials, 1, own))%serial = 0
    end if
    call unlock_page(dir)
  end subroutine
end module
