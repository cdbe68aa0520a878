! The ring of ring.c, in the binding that -DMPIF_H, -DUSE_MPI or -DUSE_MPI_F08 chooses.
program ring
#if defined(USE_MPI_F08)
  use mpi_f08
  implicit none
  type(MPI_Request) :: request
#elif defined(USE_MPI)
  use mpi
  implicit none
  integer :: request
#else
  implicit none
  include 'mpif.h'
  integer :: request
#endif
  integer :: rank, ranks, round, error
  integer :: outgoing(3) = 0, incoming(3)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  do round = 1, 3
    call MPI_Irecv(incoming, 3, MPI_INTEGER, modulo(rank - 1, ranks), round, MPI_COMM_WORLD, request, error)
    call MPI_Send(outgoing, round, MPI_INTEGER, modulo(rank + 1, ranks), round, MPI_COMM_WORLD, error)
    ! gfortran gives a call the line of its loop's end unless the statement computes something.
    if (error == 0) call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    if (error == 0) call MPI_Barrier(MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
end program
