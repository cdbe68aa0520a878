! Calls MPI often, from one stack.
program loop
  use mpi_f08
  integer :: call_number
  call MPI_Init()
  do call_number = 1, 5000
    call synchronise()
  end do
  call MPI_Finalize()
contains
  subroutine synchronise()
    call MPI_Barrier(MPI_COMM_SELF)
  end subroutine
end program
