"""Small archives with known contents, written by OTF2's own Python binding, and their checks."""

import json
from dataclasses import dataclass

import jsonschema
import otf2
from otf2.enums import GroupType, Paradigm

from harness import SOURCE

MS = 1_000_000


@dataclass
class Names:
    host: str = "node"
    communicator: str = "MPI_COMM_WORLD"
    region: str = "main"
    receive: str = "MPI_Recv"


def define_world(definitions, ranks, names):
    host = definitions.system_tree_node(names.host, class_name="node")
    locations = [
        definitions.location(
            "thread", group=definitions.location_group(f"rank {rank}", system_tree_parent=host)
        )
        for rank in range(ranks)
    ]
    members = {"paradigm": Paradigm.MPI, "members": locations}
    definitions.group("all", group_type=GroupType.COMM_LOCATIONS, **members)
    group = definitions.group("world", group_type=GroupType.COMM_GROUP, **members)
    return locations, definitions.comm(names.communicator, group=group)


def write_pipeline(folder, ranks=2, rounds=10, delay=9 * MS, init=MS, names=Names()):
    """Each round, even ranks compute for `delay` and then send for 1 ms to the rank above, which
    waits all that time. Round n's message has tag n and 100 + n bytes."""
    with otf2.writer.open(str(folder), timer_resolution=1000 * MS) as archive:
        locations, world = define_world(archive.definitions, ranks, names)
        main = archive.definitions.region(names.region)
        start, send, receive, finish = (
            archive.definitions.region(name, paradigm=Paradigm.MPI)
            for name in ("MPI_Init", "MPI_Send", names.receive, "MPI_Finalize")
        )
        for rank, location in enumerate(locations):
            events = archive.event_writer_from_location(location)
            events.enter(0, main)
            events.enter(0, start)
            events.leave(init, start)
            now = init
            for tag in range(rounds):
                end = now + delay + MS
                if rank % 2 == 0:
                    events.enter(now + delay, send)
                    events.mpi_send(now + delay, rank + 1, world, tag, 100 + tag)
                    events.leave(end, send)
                else:
                    events.enter(now, receive)
                    events.mpi_recv(end, rank - 1, world, tag, 100 + tag)
                    events.leave(end, receive)
                now = end
            events.enter(now, finish)
            events.leave(now + MS, finish)
            events.leave(now + MS, main)
    return folder


def closed(schema):
    """`schema`, except that its lists of keys are complete, so that none goes undescribed."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: closed(value) for key, value in schema.items()}
    if "type" in schema and "properties" in schema and "$ref" not in schema:
        result["unevaluatedProperties"] = False
    return result


def checked(text):
    """Parses the output of --json, and holds it to the schema that it names."""
    document = json.loads(text)
    name = document["schema"].removeprefix("landfall.").removesuffix("/1")
    schema = json.loads((SOURCE / "packaging" / "schemas" / f"{name}.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    jsonschema.validate(document, {**schema, "properties": closed(schema["properties"])})
    assert set(document) == set(schema["properties"])
    return document


def row_named(rows, name):
    (row,) = [row for row in rows if name in (row.get("name"), row.get("call"))]
    return row
