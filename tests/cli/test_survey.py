"""`landfall survey`, on real jobs, on a simulated cluster, and on summaries that are drawn."""

import copy
import io
import json
import os
import random
import shutil
from collections import defaultdict

import pandas
import pytest
from pytest import approx

from archives import checked, write_pipeline
from harness import LANDFALL, QUICK_START, SHM, landfall, mpirun, run, summary, trace
from readings import unpack
from scenarios import Case, Fault, Machine, Noise, Program, Scenario, Slowing, slowing
from simulated_runs import write_run
from test_text_stays_text import AWKWARD, NOT_PRINTABLE, Page

KINDS = ["load_imbalance", "slow_transfer", "file_io", "a_kind_of_a_later_release"]


def survey(*arguments, **options):
    return checked(landfall("survey", *arguments, "--json", **options).stdout)


def in_one_line(text):
    return " ".join(text.split())


def paths_in(rows, folder):
    return sorted(os.path.relpath(row["path"], folder) for row in rows)


@pytest.fixture(scope="module")
def template(pipeline):
    return summary(pipeline)


def saved(template, path, program="app", seconds=10, cores=2, hosts=("a",), findings=(), job="1"):
    """Writes a summary of two ranks. Each of `findings` has a kind, a gain and culprit hosts."""
    document = copy.deepcopy(template)
    document["run"].update(program=program, working_s=seconds)
    document["job"]["id"] = job
    document["verdict"] = f"The verdict on {job}."
    held = dict.fromkeys(["held_s", "computing_s"], seconds * cores)
    document["ledger"] = dict.fromkeys(document["ledger"], 0) | held
    document["placement"] = [{"rank": rank, "host": host} for rank, host in enumerate(hosts)]
    document["findings"] = [
        {"kind": kind, "title": kind, "seconds": 1, "gain_s": gain, "culprit_hosts": culprits}
        for kind, gain, culprits in findings
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def draw_jobs(draw, count):
    names = [f"n{host}" for host in range(12)]
    for job in range(count):
        seconds, hosts = 10 ** draw.uniform(-2, 5), draw.sample(names, 2)
        gains = [draw.choice([None, draw.uniform(0.05, 0.9) * seconds]) for _ in range(3)]
        findings = [
            (draw.choice(KINDS), gain, draw.sample(hosts, draw.choice([0, 0, 0, 1, 2])))
            for gain in gains[: draw.randint(0, 3)]
        ]
        yield {
            "program": draw.choice(["lmp", "gmx", "pw.x", None]),
            "seconds": seconds,
            "cores": draw.choice([2, 16, 4096]),
            "hosts": hosts,
            "findings": findings,
            "job": str(job),
        }


def gain_of(job, host=None):
    gains = [gain or 0 for _, gain, hosts in job["findings"] if host is None or host in hosts]
    return max(gains, default=0) * job["cores"]


@pytest.mark.parametrize("seed, count", [(1, 3), (2, 12), (3, 70), (4, 200)])
def test_drawn_jobs_are_ranked_and_added_up(template, tmp_path, seed, count):
    draw = random.Random(seed)
    jobs = list(draw_jobs(draw, count))
    for job in jobs:
        folders = draw.sample("abc", draw.randint(0, 3))
        saved(template, tmp_path.joinpath(*folders, job["job"] + ".json"), **job)
    found = survey(tmp_path)

    ranked = sorted(jobs, key=lambda job: (-gain_of(job), -job["seconds"] * job["cores"]))
    assert [row["job_id"] for row in found["jobs"]] == [job["job"] for job in ranked]
    for row, job in zip(found["jobs"], ranked):
        assert (row["program"], row["verdict"]) == (job["program"], f"The verdict on {job['job']}.")
        assert row["gain_core_s"] == approx(gain_of(job), rel=1e-5)
        assert row["held_s"] == approx(job["seconds"] * job["cores"])
    assert found["totals"]["gain_core_s"] == approx(sum(map(gain_of, jobs)))
    assert found["totals"]["jobs_with_findings"] == sum(bool(job["findings"]) for job in jobs)

    by_program, blamed = defaultdict(list), defaultdict(list)
    for job in jobs:
        by_program[job["program"]].append(gain_of(job))
        for host in {host for _, _, hosts in job["findings"] for host in hosts}:
            blamed[host].append(gain_of(job, host))
    assert {row["program"]: (row["jobs"], row["gain_core_s"]) for row in found["programs"]} == {
        name: (len(gains), approx(sum(gains), rel=1e-5)) for name, gains in by_program.items()
    }
    assert {
        row["host"]: (row["jobs"], row["jobs_as_culprit"], row["gain_core_s"])
        for row in found["hosts"]
    } == {
        host: (sum(host in job["hosts"] for job in jobs), len(gains), approx(sum(gains), rel=1e-5))
        for host, gains in blamed.items()
        if len(gains) > 1
    }
    for rows, key in ((found["programs"], "gain_core_s"), (found["hosts"], "jobs_as_culprit")):
        assert [row[key] for row in rows] == sorted((row[key] for row in rows), reverse=True)


def test_a_slow_host_is_named_once_it_has_slowed_several_simulated_jobs(tmp_path):
    truths = {}
    for seed, slow in enumerate([2, 2, 1, None, 2]):
        twin = Scenario(
            Machine.of(hosts=4, cores=4),
            Program("stencil", [4, 4], 20, 5e-3 * (seed + 1), 4000),
            Noise(seed, of_stretch=0.01),
        )
        ranks = [] if slow is None else list(range(4 * slow, 4 * slow + 4))
        fault = Fault("slow_host", "load_imbalance", slowing(Slowing(ranks, 1.5)))
        simulated = write_run(Case(twin, [fault] if ranks else []), tmp_path / str(seed))
        truths[str(seed)] = 16 * sum(fault["gain_s"] for fault in simulated.truth["faults"])
        shutil.rmtree(simulated.archive("plain"))
    found = survey(tmp_path)
    gains = {row["path"].split("/")[-2]: row["gain_core_s"] for row in found["jobs"]}
    assert gains == approx(truths, rel=0.1)
    assert list(gains) == sorted(truths, key=truths.get, reverse=True)
    assert [(row["host"], row["jobs_as_culprit"], row["jobs"]) for row in found["hosts"]] == [
        ("n002", 3, 5)
    ]
    text = in_one_line(landfall("survey", tmp_path).stdout)
    assert "Host n002 is a culprit in 3 of the 5 jobs that ran on it." in text


def test_a_real_job_is_the_same_as_a_trace_and_as_its_summary(build_program, tmp_path):
    folder = tmp_path / "a"
    env = {"LSB_JOBID": "4711", **QUICK_START}
    trace(folder, mpirun(2, *SHM), build_program("exchange"), 20, env=env)
    landfall("summary", folder, "--json", "-o", tmp_path / "b.json")
    found, figures = survey(tmp_path), summary(folder)
    first, second = found["jobs"]
    assert second == first | {"path": str(tmp_path / "b.json"), "same_as": str(folder)}
    assert (first["program"], first["job_id"], first["ranks"]) == ("exchange", "4711", 2)
    assert (first["verdict"], first["ledger"]) == (figures["verdict"], figures["ledger"])
    assert first["started"] == figures["job"]["started"] and first["whole_run"]
    assert (found["totals"]["jobs"], found["totals"]["held_s"]) == (1, approx(first["held_s"]))
    text = landfall("survey", tmp_path).stdout
    assert text.startswith("1 job of 1 program") and "b.json" not in text
    assert "Each run counts once" in in_one_line(text)


def test_one_run_that_is_found_twice_makes_no_host_a_culprit(template, tmp_path):
    for name in "ab":
        saved(template, tmp_path / f"{name}.json", findings=[("slow_transfer", 3, ["a"])])
    assert survey(tmp_path)["hosts"] == []


def test_a_deadlock_counts_with_the_time_for_which_it_held_its_cores(tmp_path):
    folder = unpack("journal-v3", tmp_path)
    (job,) = survey(tmp_path)["jobs"]
    assert (job["kind"], job["whole_run"]) == ("deadlock", False)
    assert job["gain_core_s"] == approx(summary(folder)["findings"][0]["seconds"], rel=1e-3)
    assert "(not a whole run)" in in_one_line(landfall("survey", tmp_path).stdout)


def test_a_summary_without_ledger_or_verdict_says_what_is_assumed(template, tmp_path):
    path = saved(template, tmp_path / "old.json", cores=8, findings=[("late_sender", 3, [])])
    document = json.loads(path.read_text())
    path.write_text(
        json.dumps({key: document[key] for key in document.keys() - {"ledger", "verdict", "job"}})
    )
    (job,) = survey(path)["jobs"]
    assert (job["held_s"], job["gain_core_s"], job["ledger"]) == (20, approx(6), None)
    assert job["verdict"] == "late_sender."
    assert "taken to hold one core a rank" in in_one_line(landfall("survey", path).stdout)


def test_every_trace_is_found_once_and_none_of_its_files_is_unrelated(pipeline, tmp_path):
    for name in ("archive-v2", "journal-v1", "events-v3"):
        unpack(name, tmp_path)
    landfall("index", tmp_path / "archive-v2" / "files")
    write_pipeline(tmp_path / "journal-v1" / "earlier-1", rounds=4)
    (journals,) = unpack("journal-v2", tmp_path / "elsewhere").iterdir()
    journals.rename(tmp_path / "moved journals")
    both = write_pipeline(tmp_path / "both", rounds=5)
    for part in list(write_pipeline(tmp_path / "other", rounds=6).iterdir()):
        part.rename(both / part.name.replace("traces", "second"))
    (tmp_path / "link").symlink_to(pipeline)
    (tmp_path / "loop").symlink_to(tmp_path)

    found = survey(tmp_path, tmp_path / "events-v3")
    assert found["passed_over"] == []
    assert paths_in(found["jobs"], tmp_path) == [
        "archive-v2/files",
        "archive-v2/sampled",
        "archive-v2/windows",
        "both/second.otf2",
        "both/traces.otf2",
        "events-v3/archive",
        "events-v3/journal",
        "journal-v1",
        "journal-v1/earlier-1",
        "link",
        "moved journals",
    ]


def test_damaged_and_unrelated_files_are_named_and_passed_over(template, pipeline, tmp_path):
    text = saved(template, tmp_path / "good.txt").read_text()
    damaged = {
        "cut.json": text[: len(text) // 2],
        "empty.json": "",
        "wrong type.json": text.replace('"working_s": 10', '"working_s": "long"'),
        "not a trace.otf2": "nothing",
    }
    unrelated = {
        "slurm-1.out": "Step 1\n",
        "input.json": '{"steps": 5}',
        "list.json": "[1]",
        "prediction.json": landfall("predict", pipeline, "--json").stdout,
    }
    for name, content in (damaged | unrelated).items():
        (tmp_path / name).write_text(content)
    (tmp_path / "second.otf2").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.json")
    (write_pipeline(tmp_path / "lost") / "traces.def").unlink()

    result = landfall("survey", tmp_path, "--json")
    found = checked(result.stdout)
    assert paths_in(found["jobs"], tmp_path) == ["good.txt"]
    assert {row["path"].split("/")[-1]: row["unrelated"] for row in found["passed_over"]} == {
        **dict.fromkeys([*damaged, "second.otf2", "lost"], False),
        **dict.fromkeys([*unrelated, "pipe.json"], True),
    }
    for row in found["passed_over"]:
        assert row["path"] in row["reason"] and row["reason"] in result.stderr
    assert "11 files were passed over" in landfall("survey", tmp_path).stdout


@pytest.mark.parametrize("seed", [1, 2])
def test_no_damage_to_a_summary_ends_the_survey(template, tmp_path, seed):
    draw = random.Random(seed)
    odd = [None, True, -1, 0, 1e-320, 8e9, 1e300, 2**63, "text", [], [[]], {}, {"a": 1}]
    text = saved(template, tmp_path / "good.json", findings=[("deadlock", 3, ["a"])]).read_text()
    for number in range(300):
        document = json.loads(text)
        parts = [document[key] for key in ("run", "job", "ledger", "efficiency")]
        parts += [document["findings"][0], document["placement"][0], document]
        for part in draw.sample(parts, 2):
            part[draw.choice(list(part))] = draw.choice(odd)
        (tmp_path / f"{number}.json").write_text(json.dumps(document))
    found = survey(tmp_path)
    assert len(found["jobs"]) + len(found["passed_over"]) == 301
    assert min(len(found["jobs"]), len(found["passed_over"])) > 30
    assert all(0 <= job["gain_core_s"] <= job["held_s"] for job in found["jobs"])
    for form in ([], ["--csv"], ["--html"]):
        words = landfall("survey", tmp_path, "--all", *form).stdout.replace(",", " ").split()
        assert not {"nan", "-nan", "inf", "nan%", "(nan%)"} & set(words)


def test_a_folder_that_may_not_be_read_is_named(template, tmp_path):
    saved(template, tmp_path / "open.json")
    saved(template, tmp_path / "closed" / "other.json", job="2").parent.chmod(0)
    no_rights = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    result = run([*no_rights, LANDFALL, "survey", tmp_path])
    (tmp_path / "closed").chmod(0o700)
    assert "closed: Permission denied" in result.stderr and result.stdout.startswith("1 job")


def test_many_unrelated_files_do_not_hide_a_damaged_one(template, tmp_path):
    saved(template, tmp_path / "good.json")
    for number in range(150):
        (tmp_path / f"dump.{number}").write_text("x")
    (tmp_path / "last.json").write_text('{"schema": "landfall.summary/1", ')
    result = landfall("survey", tmp_path, "--html")
    assert "last.json is a summary that is cut short" in result.stderr
    assert "130 more unrelated files, which --all names" in result.stderr
    assert "last.json" in result.stdout and "and 51 more" in result.stdout
    assert len(landfall("survey", tmp_path, "--all").stderr.splitlines()) == 151


def test_a_survey_of_nothing_fails_and_leaves_no_file(tmp_path):
    result = landfall("survey", tmp_path, "-o", tmp_path / "out.csv", status=1)
    assert f"no trace and no saved summary could be read in {tmp_path}" in result.stderr
    assert list(tmp_path.iterdir()) == []
    assert "typo: No such file" in landfall("survey", tmp_path, "typo", status=1).stderr
    assert "one format" in landfall("survey", tmp_path, "--json", "--csv", status=2).stderr
    assert "the path is empty" in landfall("survey", "", status=2).stderr


def test_the_text_has_the_first_jobs_in_core_hours(template, tmp_path):
    for job in range(12):
        findings = [("file_io", 360 * job, [])] if job else []
        saved(template, tmp_path / f"{job}.json", "lmp", 7200, 512, "ab", findings, str(job))
    text = landfall("survey", tmp_path).stdout
    assert text.startswith("12 jobs of 1 program, 12,288 core-hours\n")
    assert "11 jobs have findings. Fixing the largest of each could save 3,379 core-hours" in text
    assert "1. lmp, job 11: about 563 of 1,024 core-hours (55%)\n  The verdict on 11.\n" in text
    assert text.endswith(f"  {tmp_path}/2.json\n\n--all lists the other 2 jobs.\n")
    everything = landfall("survey", tmp_path, "--all").stdout
    assert "12. lmp, job 0: no finding, 1,024 core-hours" in everything


def test_csv_in_pandas_has_what_the_json_has(template, tmp_path):
    for job in draw_jobs(random.Random(5), 30):
        saved(template, tmp_path / "jobs" / f"{job['job']}.json", **job)
    landfall("survey", tmp_path / "jobs", "-o", tmp_path / "jobs.csv")
    table = pandas.read_csv(tmp_path / "jobs.csv", dtype={"job_id": str})
    jobs = survey(tmp_path / "jobs")["jobs"]
    assert len(table) == len(jobs) == 30
    for row, job in zip(table.to_dict("records"), jobs):
        expected = job | job["ledger"] | {"culprit_hosts": " ".join(job["culprit_hosts"]) or None}
        del expected["ledger"], expected["warnings"]
        read = {key: None if pandas.isna(value) else value for key, value in row.items()}
        flags = {key: int(expected[key]) for key in ("whole_run", "gain_is_upper_bound")}
        assert read == approx(expected | flags)


def test_names_stay_text_in_every_format(template, tmp_path):
    name = AWKWARD.replace("/", "")
    for job in "12":
        findings = [(AWKWARD, 3, [AWKWARD])]
        saved(
            template, tmp_path / f"{name}{job}", AWKWARD, 10, 2, [AWKWARD], findings, AWKWARD + job
        )
    (tmp_path / f"{name}\udcff").write_text("unrelated")
    outputs = {}
    for form in ("--all", "--json", "--csv", "--html"):
        result = landfall("survey", form, "--", *sorted(os.listdir(tmp_path)), cwd=tmp_path)
        assert not NOT_PRINTABLE.search(result.stdout + result.stderr)
        outputs[form] = result.stdout
    assert checked(outputs["--json"])["hosts"][0]["host"] == AWKWARD
    table = pandas.read_csv(io.StringIO(outputs["--csv"]))
    for column in ("path", "program", "job_id", "kind", "culprit_hosts"):
        assert list(table[column].str.startswith('\'=1+1,"a";')) == [True, True]
    page = Page(outputs["--html"])
    assert "<script>x</script>]]>&amp;{}%n" in page.text
    assert not {"script", "a", "link", "img"} & page.tags and {"table", "article"} <= page.tags


def test_memory_does_not_grow_with_what_the_jobs_say(template, tmp_path):
    """Their verdicts alone are 40 MB, and each comes back with its own job."""
    small = {key: template[key] for key in ("schema", "run", "ledger")}
    for job in range(2000):
        path = tmp_path / "jobs" / str(job // 100) / f"{job}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        own = {"job": {"id": str(job)}, "verdict": f"{job:05}" * 4000}
        path.write_text(json.dumps(small | own))
    (tmp_path / "tmp").mkdir()

    def peak_kb(folder):
        command = [
            "/usr/bin/time",
            "-f",
            "%M",
            LANDFALL,
            "survey",
            folder,
            "-o",
            tmp_path / "s.json",
        ]
        return int(run(command, env={"TMPDIR": str(tmp_path / "tmp")}).stderr)

    few = peak_kb(tmp_path / "jobs" / "0")
    assert peak_kb(tmp_path / "jobs") < few + 10_000
    jobs = json.loads((tmp_path / "s.json").read_text())["jobs"]
    assert len(jobs) == 2000
    assert all(job["verdict"] == job["job_id"].zfill(5) * 4000 for job in jobs)
    assert list((tmp_path / "tmp").iterdir()) == []
    failure = landfall("survey", tmp_path / "jobs", env={"TMPDIR": "/nowhere"}, status=1)
    assert "/nowhere: No such file" in failure.stderr
