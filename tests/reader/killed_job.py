"""An MPI program of one rank: makes most kinds of record, and is killed with a request open."""

import os

from mpi4py import MPI

comm = MPI.COMM_WORLD.Dup()
data, space = bytearray(8), bytearray(8)
MPI.Request.Waitall([comm.Irecv(space), comm.Issend(data, 0), comm.Ibarrier()])
pending = comm.Irecv(space, tag=9)
for _ in range(50):
    pending.Test()
comm.Isend(data, 0, 1).Free()
comm.Mprobe(0, 1).Recv(space)
MPI.Pcontrol(0)
comm.Sendrecv(data, 0, 2, space, 0, 2)
MPI.Pcontrol(1)
comm.Bcast(data)
os.kill(os.getpid(), 9)
