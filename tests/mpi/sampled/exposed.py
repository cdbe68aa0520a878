"""Makes and frees code, frames and threads, for as many seconds as its argument says."""

import asyncio
import faulthandler
import signal
import sys
import threading
import time

from mpi4py import MPI

faulthandler.enable()
DEADLINE = time.monotonic() + float(sys.argv[1])


def descend(depth):
    if depth == 0:
        raise KeyError(sum(index for index in range(50)))
    descend(depth - 1)


async def pause():
    await asyncio.sleep(0)


def churn():
    count = 0
    while time.monotonic() < DEADLINE:
        count += 1
        names = {}
        exec(
            compile(f"def f{count}(n): return [i for i in range(n)]", f"made{count}", "exec"), names
        )
        assert len(names[f"f{count}"](500)) == 500
        try:
            descend(count % 700)
        except KeyError as error:
            assert error.args == (1225,)
        if count % 20 == 0:
            asyncio.run(pause())
            assert signal.sigtimedwait(signal.valid_signals(), 0.0001) is None


threads = [threading.Thread(target=churn) for _ in range(2)]
for thread in threads:
    thread.start()
churn()
for thread in threads:
    thread.join()
assert MPI.COMM_WORLD.allreduce(1) == MPI.COMM_WORLD.size
