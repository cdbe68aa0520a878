"""Ten one-sided steps, in each of which rank 1 computes and rank 0 waits."""

import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
values = numpy.zeros(100)
window = MPI.Win.Allocate(values.nbytes, comm=world)
window.Fence()
for _ in range(10):
    if world.rank == 1:
        sum(index * index for index in range(2_000_000))
    window.Put(values, 1 - world.rank)
    window.Fence()
window.Free()
