"""Exit statuses, messages, and where results go when that is awkward."""

import contextlib
import json
import os
import re
import resource
import shutil
import signal
import stat
import subprocess
import termios
import time

import pytest

from archives import write_pipeline
from harness import LANDFALL, landfall, run, start

WRITERS = [
    ["summary"],
    ["summary", "--json"],
    ["export", "--to", "csv"],
    ["export", "--to", "perfetto"],
    ["export", "--to", "html"],
]
each_writer = pytest.mark.parametrize("writer", WRITERS, ids=" ".join)


def test_the_version_has_three_numbers():
    assert re.fullmatch(r"landfall \d+\.\d+\.\d+\n", landfall("--version").stdout)


@pytest.mark.parametrize(
    "line, said",
    [
        ("", "Subcommands"),
        ("sumary TRACE", '"sumary" is not a subcommand; did you mean summary?'),
        ("veiw TRACE --begin 1s", "did you mean view?"),
        ("comp TRACE TRACE", "did you mean compare?"),
        ("TRACE", "is not a subcommand; use one of run, summary"),
        ("--json summary TRACE", "--json: options come after the subcommand"),
        ("run", "COMMAND"),
        ("summary", "TRACE"),
        ("summary TRACE --jsn", "summary has no option --jsn; did you mean --json?"),
        ("summary TRACE --begn=1s", "no option --begn; did you mean --begin?"),
        ("summary TRACE -json", "did you mean --json?"),
        ("export TRACE --too csv", "did you mean --to?"),
        (
            "compare TRACE TRACE --begin 1s",
            "no option --begin; it belongs to summary, predict, view",
        ),
        ("summary TRACE more", '"more" is one argument too many'),
        ("summary TRACE --begin 1e99", "--begin: 1e99 lies beyond the end of any trace"),
        ("summary TRACE --begin 1e999", "--begin: the number 1e999 is out of range"),
        ("summary TRACE --end 0", "later than 0, at which every trace begins"),
        ("summary TRACE --fail-on slow", "late_sender"),
        ("summary TRACE --begin 1,5s", "1,5s"),
        ("summary TRACE --begin=-1s", "-1s is negative"),
        ("summary TRACE --end nan", "nan"),
        ("summary TRACE --begin 2ms --end 1ms", "later"),
        ("summary TRACE --begin 1h", "ends at 102 ms"),
        ("summary TRACE --ranks 3-1", "3-1 runs backwards"),
        ("summary TRACE --ranks 0,", "0,"),
        ("summary TRACE --ranks 99999999999", "99999999999 is out of range"),
        ("summary TRACE --ranks 2", "only 2 ranks"),
        ("compare TRACE", "TRACE_B"),
        ("compare TRACE TRACE --fail-if-slower much", "much"),
        ("compare TRACE TRACE --also-before", "--also-before"),
        ("scale", "RUN"),
        ("scale TRACE --to 0", "not a number of ranks"),
        ("scale TRACE --to 1k", "1k"),
        ("scale TRACE --problem weak", "fixed"),
        ("scale TRACE --json -o curve.svg", "--json"),
        ("export TRACE --to pdf", "pdf"),
        ("render TRACE -o picture.gif", ".svg"),
        ("render TRACE -o picture.svg --size 9x9", "9x9"),
    ],
)
def test_wrong_usage_exits_with_2_and_says_what(pipeline, line, said):
    result = landfall(*[pipeline if word == "TRACE" else word for word in line.split()], status=2)
    assert result.stdout == "" and said in result.stderr


@each_writer
def test_a_missing_trace_is_named_and_the_old_output_stays(tmp_path, writer):
    output = tmp_path / "output"
    output.write_text("earlier")
    result = landfall(*writer, tmp_path / "absent", "-o", output, status=1)
    assert str(tmp_path / "absent") in result.stderr
    assert list(tmp_path.iterdir()) == [output] and output.read_text() == "earlier"


@each_writer
def test_a_write_that_fails_halfway_leaves_no_file(pipeline, tmp_path, writer):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    result = landfall(*writer, pipeline, "-o", tmp_path / "output", status=1, preexec_fn=limit)
    assert f"{tmp_path / 'output'}: File too large" in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "name, cause", [("absent/output", "No such file"), (".", "Is a directory")]
)
def test_an_unwritable_output_is_named_with_its_cause(pipeline, tmp_path, name, cause):
    result = landfall("summary", pipeline, "-o", tmp_path / name, status=1)
    assert f"{tmp_path / name}: {cause}" in result.stderr


def test_a_full_standard_output_is_a_failure(pipeline):
    result = run(["sh", "-c", '"$0" summary "$1" >/dev/full', LANDFALL, pipeline], status=1)
    assert "No space left" in result.stderr


def test_fail_on_holds_although_the_reader_has_gone(tmp_path):
    trace = write_pipeline(tmp_path / "trace", ranks=400, rounds=3)
    assert len(landfall("summary", "--json", "--all", trace).stdout) > 1 << 16
    script = 'set -o pipefail; "$0" summary "$1" --json --all --fail-on any | true'
    run(["bash", "-c", script, LANDFALL, trace], status=3)


def test_a_trace_is_not_overwritten(pipeline):
    anchor = pipeline / "traces.otf2"
    before = anchor.read_bytes()
    landfall("summary", pipeline, "-o", anchor, status=2)
    assert anchor.read_bytes() == before


@each_writer
def test_every_way_out_gets_the_same_text(pipeline, tmp_path, writer):
    expected = landfall(*writer, pipeline).stdout
    assert landfall(*writer, pipeline, "-o", "/dev/stdout").stdout == expected
    landfall(*writer, pipeline, "-o", "output", cwd=tmp_path)
    assert (tmp_path / "output").read_text() == expected


@pytest.mark.parametrize("redirection", ["/dev/stdout >>log", "/dev/fd/3 3>>log"])
def test_a_descriptor_is_appended_to_and_not_replaced(pipeline, tmp_path, redirection):
    (tmp_path / "log").write_text("earlier\n")
    run(["sh", "-c", f'"$0" summary "$1" -o {redirection}', LANDFALL, pipeline], cwd=tmp_path)
    assert (tmp_path / "log").read_text() == "earlier\n" + landfall("summary", pipeline).stdout


def test_a_named_pipe_stays_a_pipe(pipeline, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = start(["cat", tmp_path / "pipe"])
    landfall("export", pipeline, "--to", "csv", "-o", tmp_path / "pipe")
    assert len(reader.communicate(timeout=30)[0].splitlines()) == 11
    assert (tmp_path / "pipe").is_fifo()


def test_a_link_and_its_targets_permissions_stay(pipeline, tmp_path):
    target = tmp_path / "target"
    target.touch(0o600)
    (tmp_path / "link").symlink_to(target)
    landfall("summary", pipeline, "--json", "-o", tmp_path / "link")
    assert json.loads(target.read_text())["run"]["ranks"] == 2
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_a_link_to_a_file_that_is_not_there_yet_stays(pipeline, tmp_path):
    (tmp_path / "link").symlink_to("target")
    landfall("summary", pipeline, "-o", tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and "late_sender" in (tmp_path / "target").read_text()


@pytest.mark.parametrize("extra, status", [([], 0), (["--fail-on", "any"], 3)])
def test_a_closed_pipe_is_no_error(pipeline, extra, status):
    reading, writing = os.pipe()
    os.close(reading)
    command = [LANDFALL, "summary", pipeline, *extra]
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, timeout=60)
    os.close(writing)
    assert result.returncode == status and b"pipe" not in result.stderr


def test_an_interrupted_export_leaves_no_file(pipeline, tmp_path):
    # The warning about ranks meets a full pipe, which holds the export with its file open.
    reading, writing = os.pipe2(os.O_NONBLOCK)
    os.write(writing, bytes(1 << 20))
    os.set_blocking(writing, True)
    command = [LANDFALL, "export", pipeline, "--to=csv", "--ranks=0,9", "-o", tmp_path / "output"]
    process = subprocess.Popen(command, stderr=writing)
    deadline = time.monotonic() + 60
    while not any(tmp_path.iterdir()):
        assert time.monotonic() < deadline and process.poll() is None
        time.sleep(0.01)
    process.terminate()
    assert process.wait(timeout=60) == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


def test_a_terminal_gets_bold_headings_and_lines_of_its_width(pipeline):
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 72))
    command = ["timeout", "60", LANDFALL, "summary", pipeline]
    process = subprocess.Popen(command, stdout=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    text = b""
    # Reading ends in an error once the terminal's last user has gone.
    with contextlib.suppress(OSError):
        while part := os.read(screen, 4096):
            text += part
    assert process.wait(timeout=60) == 0
    assert "\x1b[1mFinding 1" in text.decode()
    assert max(map(len, re.sub("\x1b.*?m", "", text.decode()).splitlines())) <= 72


def test_paths_may_have_spaces_accents_brackets_and_a_trailing_slash(tmp_path):
    trace = write_pipeline(tmp_path / "trace")
    name = "[été, à l'eau]"
    shutil.move(trace, tmp_path / name)
    for path in (name, name + "/", f"{name}/traces.otf2"):
        landfall(
            "summary", path, "--json", "-o", "résumé 1.json", cwd=tmp_path, env={"LC_ALL": "C"}
        )
        assert json.loads((tmp_path / "résumé 1.json").read_text())["messages"]["matched"] == 10


@pytest.fixture(scope="module")
def decimal_comma(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"])
    environment = {"LOCPATH": str(folder), "LC_ALL": "de_DE"}
    assert run(["locale", "decimal_point"], env=environment).stdout == ",\n"
    return environment


@each_writer
def test_a_decimal_comma_locale_changes_nothing(pipeline, decimal_comma, writer):
    command = [*writer, pipeline, "--begin", "0.0105s"]
    assert landfall(*command, env=decimal_comma).stdout == landfall(*command).stdout
