"""Who can read what Landfall writes, and what a trace does not say of its user."""

import stat

import pytest

import harness
from jobs import contents, wait_for_death, wait_until
from readings import EXPORTS

each_umask = pytest.mark.parametrize("umask", [0o077, 0o027, 0o022], ids=oct)


def assert_modes_follow(umask, folder):
    """Nothing is more open than the umask allows, and nothing is kept from whom it allows."""
    paths = [folder, *folder.rglob("*")]
    assert len(paths) > 1
    modes = {path: oct(stat.S_IMODE(path.stat().st_mode)) for path in paths}
    assert modes == {path: oct((0o777 if path.is_dir() else 0o666) & ~umask) for path in paths}


@each_umask
def test_an_archive_its_index_and_an_earlier_one_follow_the_umask(mpi, folder, umask):
    for _ in range(2):
        mpi.trace(folder, 2, "endings rounds 3", umask=umask, env=harness.QUICK_START)
        harness.landfall("index", folder, umask=umask)
    assert list(folder.glob("earlier-*/landfall-index"))
    assert_modes_follow(umask, folder)


@each_umask
def test_journals_and_what_is_recovered_follow_the_umask(open_mpi, folder, tmp_path, umask):
    local = tmp_path / "local"
    settings = ["env", f"LANDFALL_JOURNAL_DIR={local}", "LANDFALL_MAX_SIZE=2M"]
    with_umask = ["sh", "-c", f'umask {umask:o}; exec "$@"', "sh"]
    job = open_mpi.start(folder, 2, "endings endless_rounds", *with_umask, *settings)
    try:
        wait_until(lambda: list(local.rglob("*.later/*")))
    finally:
        harness.stop(job)
    wait_for_death(folder)
    assert list(local.rglob("*.later/*"))
    assert_modes_follow(umask, local)
    assert_modes_follow(umask, folder)
    harness.landfall("recover", folder, umask=umask)
    assert_modes_follow(umask, folder)


@each_umask
def test_every_output_follows_the_umask(open_mpi, folder, tmp_path, umask):
    open_mpi.trace(folder, 2, "endings rounds 3", env=harness.QUICK_START)
    outputs = tmp_path / "outputs"
    outputs.mkdir()
    outputs.chmod(0o777 & ~umask)
    commands = {
        "summary.json": ["summary", "--json"],
        "comparison.txt": ["compare", folder],
        "prediction.txt": ["predict"],
        "survey.html": ["survey"],
        "picture.svg": ["render"],
        **{form: ["export", "--to", form] for form in EXPORTS},
    }
    if (harness.BUILD / "bin" / "landfall-view").exists():
        commands["picture.png"] = ["render"]
    for name, command in commands.items():
        harness.landfall(*command, folder, "-o", outputs / name, umask=umask)
    assert_modes_follow(umask, outputs)


@pytest.mark.parametrize("convert", ["0", "1"], ids=["journals", "archive"])
def test_the_users_name_and_the_arguments_stay_out(mpi, folder, tmp_path, convert):
    home = tmp_path / "hunter2"
    home.mkdir()
    names = ("USER", "LOGNAME", "SLURM_JOB_USER", "SLURM_JOB_NAME", "PBS_O_LOGNAME", "LSB_JOBNAME")
    env = {**dict.fromkeys(names, "hunter2"), "HOME": str(home), "LANDFALL_CONVERT": convert}
    mpi.trace(folder, 2, "endings rounds 3 --key=hunter2", env=env, cwd=home)
    harness.landfall("index", folder)
    assert harness.summary(folder)["run"]["program"] == "endings"
    assert [path for path, data in contents(folder).items() if b"hunter2" in data] == []
