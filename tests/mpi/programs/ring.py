"""The ring of ring.c."""

from mpi4py import MPI

world = MPI.COMM_WORLD
for round_number in (1, 2, 3):
    request = world.Irecv(bytearray(12), (world.rank - 1) % world.size, round_number)
    world.Send(bytes(4 * round_number), (world.rank + 1) % world.size, round_number)
    request.Wait()
    world.Barrier()
