"""Writes an OTF2 archive as another tool would: small_trace.py FOLDER [ROUNDS [ENDING]]

In each round of 10 ms, rank 1 waits 8 ms for a message from rank 0. The names are full of markup.
ENDING, such as "running", is noted for each rank as Landfall's own archives note it.
"""

import sys

import otf2

REGION = '<b>solve</b> & "mix"\x01\n'
HOST = "<i>n1"
MILLISECOND = 1000


def write(folder, rounds=5, ending=None):
    with otf2.writer.open(str(folder), timer_resolution=1000 * MILLISECOND) as archive:
        define = archive.definitions
        host = define.system_tree_node(HOST, class_name="node")
        threads = [
            define.location("main", group=define.location_group(f"P{n}", system_tree_parent=host))
            for n in range(2)
        ]
        for thread in threads if ending else []:
            define.location_group_property(thread.group, "landfall.ending", value=ending)
        mpi = {"paradigm": otf2.Paradigm.MPI}
        define.group("all", group_type=otf2.GroupType.COMM_LOCATIONS, members=threads, **mpi)
        group = define.group("world", group_type=otf2.GroupType.COMM_GROUP, members=[0, 1], **mpi)
        world = define.comm("MPI_COMM_WORLD", group=group)
        solve = define.region(REGION)
        send, receive = define.region("MPI_Send", **mpi), define.region("MPI_Recv", **mpi)

        sender, receiver = (archive.event_writer_from_location(thread) for thread in threads)
        for events in (sender, receiver):
            events.enter(0, solve)
        for start in range(0, 10 * rounds, 10):
            sender.enter((start + 9) * MILLISECOND, send)
            sender.mpi_send((start + 9) * MILLISECOND, 1, world, 0, 64)
            sender.leave((start + 9) * MILLISECOND + 10, send)
            receiver.enter((start + 1) * MILLISECOND, receive)
            receiver.mpi_recv((start + 9) * MILLISECOND + 20, 0, world, 0, 64)
            receiver.leave((start + 9) * MILLISECOND + 20, receive)
        for events in (sender, receiver):
            events.leave(10 * rounds * MILLISECOND, solve)
    return folder


if __name__ == "__main__":
    write(sys.argv[1], *map(int, sys.argv[2:3]), *sys.argv[3:])
