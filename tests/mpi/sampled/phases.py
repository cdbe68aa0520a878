"""Three functions between two reductions. It prints the seconds of each, as JSON.

With the argument `pickle`, it sends a long list of small objects instead.
"""

import collections
import json
import sys
import time

import numpy
from mpi4py import MPI

WORLD = MPI.COMM_WORLD
VALUES = numpy.linspace(0, 100, 400000)


def waves():
    # With AVX-512, one pass is too short to get enough samples.
    end = time.perf_counter() + 0.004
    while time.perf_counter() < end:
        numpy.sin(VALUES).sum()


def squares():
    return sum(index * index for index in range(100000))  # The line of the squares.


def rest():
    time.sleep(0.005)


def share():
    WORLD.bcast(PAIRS)


PAIRS = [(index, str(index)) for index in range(30000)]
spent = collections.Counter()
for _ in range(60):
    for function in [waves, share] if sys.argv[1:] == ["pickle"] else [waves, squares, rest]:
        start = time.perf_counter()
        function()
        spent[function.__name__] += time.perf_counter() - start
    WORLD.allreduce(1)
if WORLD.rank == 0:
    print(json.dumps(spent))
