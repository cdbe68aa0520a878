"""Hands tasks to workers with mpi4py.futures, in chunks of the size that its argument gives."""

import sys
import time

from mpi4py.futures import MPIPoolExecutor


def simulate(length):
    end = time.thread_time() + length
    while time.thread_time() < end:
        sum(range(2000))


if __name__ == "__main__":
    with MPIPoolExecutor() as pool:
        list(pool.map(simulate, [0.002 * task for task in range(36)], chunksize=int(sys.argv[1])))
