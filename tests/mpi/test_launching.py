"""How the tracer gets into a job, what it leaves alone, and where its files go."""

import pytest

import harness
from jobs import (
    PRELOAD,
    PROGRAMS,
    Mpi,
    call_counts,
    clean_summary,
    matched_summary,
    envelopes,
    own_lines,
    says_only_written,
    wait_for_death,
    wait_until,
)


def test_a_job_keeps_its_output_and_status_and_gains_one_line(mpi, folder):
    result = mpi.trace(folder, 2, "lifecycle results 7", status=7)
    assert result.stdout.startswith("1234\n")
    assert says_only_written(result, folder), result.stderr
    assert sorted(path.name for path in folder.iterdir()) == ["traces", "traces.def", "traces.otf2"]


def test_run_works_in_front_of_the_launcher_and_of_several_programs(mpi, folder):
    program = mpi.program("lifecycle results")
    harness.landfall("run", "-o", folder, *mpi.launcher(1), *program, ":", "-n", 1, *program)
    assert clean_summary(folder)["run"]["ranks"] == 2


def test_a_library_that_the_launcher_preloads_stays_beside_the_tracer(mpi, folder):
    setting = "LD_PRELOAD=libz.so.1"
    hydra = [["-genv", setting], ["-genv", *setting.split("=")]]
    job = ["sh", "-c", 'echo $LD_PRELOAD; exec "$@"', "sh", *mpi.program("endings rounds 1")]
    lines = [mpi.launcher(1, *words) for words in ([["-x", setting]] if mpi.is_open_mpi else hydra)]
    for line in (*lines, [*mpi.launcher(1), "env", setting]):
        result = harness.landfall("run", "-o", folder, *line, *job)
        assert result.stdout.startswith("libz.so.1:")
        assert says_only_written(result, folder), result.stderr


def test_a_program_built_with_address_sanitizer_runs_and_is_traced(open_mpi, folder, tmp_path):
    program = tmp_path / "ring"
    harness.run([open_mpi.mpicc, "-fsanitize=address", PROGRAMS / "ring.c", "-o", program])
    # Open MPI leaks, and GCC 12's sanitizer can collide with randomised addresses.
    launcher = ["setarch", "-R", *open_mpi.launcher(3)]
    harness.trace(folder, launcher, program, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert clean_summary(folder)["messages"]["matched"] == 9


def test_run_finds_the_right_tracer_behind_a_script(mpi, folder):
    job = " ".join(map(str, [*mpi.launcher(2), *mpi.program("lifecycle results")]))
    result = harness.landfall("run", "-o", folder, "sh", "-c", job)
    assert len(own_lines(result)) == 1
    assert clean_summary(folder)["run"]["completion_timing"] == mpi.timing
    assert "lifecycle.c:" in harness.landfall("summary", folder, "--all").stdout


def test_a_program_without_a_launcher_goes_to_the_default_folder(mpi, tmp_path):
    harness.landfall("run", *mpi.program("endings rounds 2"), cwd=tmp_path)
    assert clean_summary(tmp_path / "landfall-trace")["messages"]["matched"] == 2


def test_only_ranks_write_or_print_when_everything_is_preloaded(mpi, tmp_path):
    shell = ["bash", "-c", '"$@"; /bin/true', "bash", *mpi.program("lifecycle children")]
    exported = {"LD_PRELOAD": str(mpi.tracer), "LANDFALL_OUTPUT": "out"}
    result = harness.run([*mpi.launcher(2), *shell], env=exported, cwd=tmp_path)
    assert len(own_lines(result)) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert clean_summary(tmp_path / "out")["messages"]["matched"] == 4


@pytest.mark.parametrize("traced_rank", [0, 1])
def test_a_partly_traced_job_is_unharmed_and_warned_of(open_mpi, folder, traced_rank):
    parts = [open_mpi.program("lifecycle results")] * 2
    parts[traced_rank] = [harness.LANDFALL, "run", "-o", folder, *parts[0]]
    result = harness.run([*open_mpi.launcher(1), *parts[0], ":", "-n", 1, *parts[1]])
    assert result.stdout == "1234\n"
    (warning,) = own_lines(result)
    assert "only 1 of 2 ranks" in warning
    summary = harness.summary(folder)
    assert summary["run"]["ended"] == "incomplete"
    assert call_counts(summary)["MPI_Bcast"] == 1
    assert summary["messages"]["unmatched_sends"] == 0


def test_finalize_in_a_static_destructor_gives_a_whole_trace(mpi, folder):
    assert len(own_lines(mpi.trace(folder, 2, "lifecycle in_destructor"))) == 1
    assert clean_summary(folder)["messages"]["matched"] == 4


def test_a_job_that_has_used_up_its_communicators_still_ends_well(folder):
    (warning,) = own_lines(Mpi("mpich").trace(folder, 2, "lifecycle no_communicator_left"))
    assert "no communicator to spare" in warning
    assert call_counts(harness.summary(folder))["MPI_Comm_dup"] > 1000


def test_a_jump_out_of_an_error_handler_does_not_pass_for_a_whole_trace(open_mpi, folder):
    open_mpi.trace(folder, 2, "lifecycle jumping_handler")
    summary = harness.summary(folder)
    assert summary["run"]["ended"] == "incomplete"
    assert any("error handler" in warning for warning in summary["warnings"])


def test_a_users_own_folder_named_traces_stays_where_it_is(open_mpi, folder):
    (folder / "traces").mkdir(parents=True)
    (folder / "traces" / "input.txt").write_text("mine")
    for rounds in (1, 2):
        open_mpi.trace(folder, 2, f"endings rounds {rounds}")
        assert harness.summary(folder)["messages"]["matched"] == 2 * rounds
    assert [path.name for path in (folder / "traces").iterdir()] == ["input.txt"]


@pytest.mark.parametrize("how", ["by hand", "run after the launcher", "run in front of it"])
def test_spawned_children_get_a_trace_of_their_own(open_mpi, folder, how):
    if how == "by hand":
        preload = ["-x", f"LD_PRELOAD={PRELOAD}", "-x", f"LANDFALL_OUTPUT={folder}"]
        open_mpi.run(2, "lifecycle spawn", *preload)
    elif how == "run after the launcher":
        open_mpi.trace(folder, 2, "lifecycle spawn")
    else:
        job = [*open_mpi.launcher(2), *open_mpi.program("lifecycle spawn")]
        harness.landfall("run", "-o", folder, *job)
    (children,) = folder.glob("spawned-*")
    for trace, tag in ((folder, 1), (children, 2)):
        clean_summary(trace)
        assert envelopes(trace) == [(0, 1, tag, 4), (1, 0, tag, 4)]


def test_spawned_children_follow_the_options_of_their_parents(open_mpi, folder):
    run = [harness.LANDFALL, "run", "--no-convert", "-o", folder]
    harness.run([*open_mpi.launcher(2), *run, *open_mpi.program("lifecycle spawn")])
    (children,) = folder.glob("spawned-*")
    assert not list(children.glob("*.otf2")) and matched_summary(children)["run"]["ranks"] == 2


def test_spawned_children_that_stay_untraced_are_warned_of(open_mpi, folder):
    # The parents' own preload is not the children's, so the tracer cannot pass its value on.
    launcher = [*open_mpi.launcher(2), "env", "LD_PRELOAD=libz.so.1"]
    result = harness.trace(folder, launcher, *open_mpi.program("lifecycle spawn"))
    assert not list(folder.glob("spawned-*"))
    (warning,) = harness.summary(folder)["warnings"]
    for text in (warning, result.stderr):
        assert "children of MPI_Comm_spawn are not traced" in text


def test_recording_that_is_turned_off_leaves_no_false_message(mpi, folder):
    mpi.trace(folder, 2, "lifecycle paused")
    summary = clean_summary(folder)
    assert envelopes(folder) == [(0, 1, 0, size) for size in (1, 2, 9, 10, 11, 12)]
    assert call_counts(summary)["MPI_Barrier"] == (12 - 4) + (12 - 5)


def test_the_tracer_for_another_mpi_says_so_and_does_no_harm(mpi, folder):
    other = Mpi("mpich" if mpi.is_open_mpi else "openmpi")
    preload = ["env", f"LD_PRELOAD={other.tracer}", f"LANDFALL_OUTPUT={folder}"]
    result = harness.run([*mpi.launcher(2), *preload, *mpi.program("lifecycle results")])
    assert result.stdout == "1234\n"
    (warning,) = own_lines(result)
    assert "Open MPI" in warning and "MPICH" in warning


def test_a_program_that_never_calls_mpi_init_is_named_once(open_mpi, folder):
    run = [harness.LANDFALL, "run", "-o", folder]
    by_hand = ["-x", f"LD_PRELOAD={PRELOAD}", "-x", f"LANDFALL_OUTPUT={folder}"]
    for command in (
        [*run, "sh", "-c", "exit 0"],
        [*open_mpi.launcher(2), *run, "/bin/true"],
        [*run, *open_mpi.launcher(2), "/bin/true"],
        [*open_mpi.launcher(2, *by_hand), "/bin/true"],
    ):
        (warning,) = own_lines(harness.run(command))
        assert "never called MPI_Init" in warning
    assert not folder.exists()


def test_run_names_a_program_that_is_not_there():
    assert own_lines(harness.landfall("run", "./no-such", status=127)) == [
        "landfall: ./no-such: No such file or directory"
    ]


def test_an_earlier_trace_is_set_aside_and_other_files_stay(mpi, folder):
    mpi.trace(folder, 2, "endings sudden 9", status=None)
    wait_for_death(folder)
    mpi.trace(folder, 2, "endings rounds 1")
    (folder / "notes.txt").write_text("mine")
    mpi.trace(folder, 2, "endings rounds 2")
    assert clean_summary(folder)["messages"]["matched"] == 4
    assert (folder / "notes.txt").read_text() == "mine"
    earlier = [harness.summary(path)["messages"]["matched"] for path in folder.glob("earlier-*")]
    assert sorted(earlier) == [2, 7]


def test_two_jobs_at_once_never_mix_their_files(mpi, folder):
    older = mpi.start(folder, 2, "endings merely_slow")
    try:
        wait_until(lambda: len(list(folder.glob("journal-*/*.calls"))) == 2)
        mpi.trace(folder, 2, "endings rounds 2")
    finally:
        harness.stop(older)
    assert clean_summary(folder)["messages"]["matched"] == 4
    (journals,) = folder.glob("journal-*")
    assert "MPI_Isend" not in call_counts(harness.summary(journals))


def test_settings_are_recorded_however_they_were_set_and_secrets_never(open_mpi, folder, tmp_path):
    (tmp_path / ".openmpi").mkdir()
    (tmp_path / ".openmpi" / "mca-params.conf").write_text("btl_tcp_eager_limit = 70000\n")
    environment = {
        "HOME": str(tmp_path),
        "OMPI_MCA_coll_tuned_priority": "31",
        "UCX_RNDV_THRESH": "4096",
        "MV2_USE_SHMEM_COLL": "1",
        "API_TOKEN": "hunter2",
        "I_MPI_HYDRA_HOST_FILE": "hunter2",
        "MPICH_AUTH_KEY": "hunter2",
    }
    job = ["sh", "-c", 'echo $OMPI_MCA_orte_precondition_transports; exec "$@"', "sh"]
    job += open_mpi.program("endings rounds 1")
    launcher = open_mpi.launcher(1, *harness.TCP, "--mca", "mpi_yield_when_idle", "1")
    key = harness.trace(folder, launcher, *job, env=environment).stdout.split("\n")[0]

    definitions = harness.run(["otf2-print", "-G", folder / "traces.otf2"]).stdout
    lines = definitions.splitlines()
    for name, value in {
        "setting.btl": "self,tcp",
        "setting.btl_tcp_eager_limit": "70000",
        "setting.coll_tuned_priority": "31",
        "setting.UCX_RNDV_THRESH": "4096",
        "setting.MV2_USE_SHMEM_COLL": "1",
        "in_force.btl": "self,tcp",
        "in_force.mpi_yield_when_idle": "1",
    }.items():
        assert any(f'"landfall.{name}"' in line and f'"{value}"' in line for line in lines), name
    # otf2-print itself puts that prefix before the name of a file.
    definitions = definitions.replace('"file://(standard output)"', "")
    for secret in ("hunter2", "://", "setting.btl_tcp_max_send_size", key or "hunter2"):
        assert secret not in definitions
