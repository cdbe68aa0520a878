"""Landfall's archives in another tool's viewer."""

from harness import SAMPLES, SHM, mpirun, run, trace


def test_vite_draws_an_arrow_for_every_message(tmp_path):
    messages = 7
    trace(tmp_path, mpirun(2, *SHM), SAMPLES / "slow_barrier", "barrier", messages, 100_000)
    picture = tmp_path / "vite.svg"
    # By its full path, since a JavaScript tool has the same name.
    command = ["/usr/bin/vite", tmp_path / "traces.otf2", "-e", picture]
    run(command, env={"QT_QPA_PLATFORM": "offscreen"})
    assert picture.read_text().count("<polygon") == messages
