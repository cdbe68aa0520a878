"""HOST:PATH, through a script that stands in for ssh and through OpenSSH itself."""

import os
import shlex
import shutil
import socket
import subprocess
import threading
from dataclasses import replace
from pathlib import Path

import pytest

import harness
from archives import write_pipeline
from harness import LANDFALL, landfall
from jobs import namespaces, own_lines
from readings import assert_same, difference, garble_events, make_archive, outcome, outcomes
from readings import unpack, whole_readings

SSHD = Path("/usr/sbin/sshd")
READINGS = [reading for reading in whole_readings() if reading[0] != "export"]
FEW = [("summary", "--all"), ("render",)]


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


class StandIn:
    """Like ssh, it gives the words after the host to a shell in the home folder."""

    def __init__(self, folder):
        self.home = folder / "home"
        self.home.mkdir()
        self.program = folder / "the ssh"
        self.hosts = folder / "hosts"
        self.env = {"LANDFALL_SSH": str(self.program), "LANDFALL_REMOTE": ""}
        self.does("serve")

    def does(self, script):
        """In `script`, `serve` runs the remote command."""
        write_script(
            self.program,
            f"""echo "$1" >> {self.hosts}; shift; command="$*"
            export HOME={self.home} PATH={LANDFALL.parent}:$PATH; cd
            serve() {{ sh -c "$command"; }}
            {script}""",
        )

    def logins(self):
        return self.hosts.read_text().splitlines() if self.hosts.exists() else []

    def failure(self, *arguments, status=1, **env):
        """The one line with which a command fails."""
        result = landfall(*arguments, status=status, env={**self.env, **env}, timeout=60)
        (line,) = own_lines(result)
        assert result.stdout == ""
        return line


@pytest.fixture
def ssh(tmp_path):
    return StandIn(tmp_path)


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return make_archive(tmp_path_factory.mktemp("ring") / "trace", "--ranks", 4, "--rounds", 20)


def assert_as_here(name, trace, readings, **options):
    """But for the name of the trace, and of the host on which something has failed."""

    def unnamed(given, reading, **options):
        result = outcome(given, reading, timeout=60, **options)
        texts = {part: getattr(result, part) for part in ("stdout", "stderr", "file")}
        return replace(
            result, **{at: text.replace(given, str(trace)) for at, text in texts.items()}
        )

    for reading in readings:
        there = unnamed(name, reading, **options)
        there.stderr = there.stderr.replace("landfall: on far: ", "landfall: ")
        # With a name that is as long, the lines break at the same places.
        fault = difference(unnamed(str(trace).rjust(len(name), "/"), reading), there)
        assert not fault, f"{reading}: {fault}"


@pytest.mark.parametrize(
    "name",
    ["archive-v2/windows", "stacks-v3/archive", "events-v3/archive", "journal-v3", "dropped-v2"],
)
def test_every_result_is_the_local_one(ssh, tmp_path, name):
    trace = unpack(name, tmp_path)
    assert_as_here(f"far:{trace}", trace, READINGS, env=ssh.env)
    assert ssh.logins() == ["far"] * len(READINGS)


@pytest.mark.parametrize(
    "selection",
    [
        "--begin 1ms --end 2ms",
        "--ranks 1,3",
        "--ranks 2-9",
        "--steps 3-5",
        "--step-at stencil.c:30",
    ],
)
def test_a_selection_is_the_local_one(ssh, trace, selection):
    readings = [(*reading, *selection.split()) for reading in [*FEW, ("predict",)]]
    assert_as_here(f"far:{trace}", trace, readings, env=ssh.env)


@pytest.mark.parametrize("hosts", [("far:", "far:"), ("far:", ""), ("", "far:"), ("far:", "near:")])
@pytest.mark.parametrize("form", ["--json", "--all"])
def test_compare_takes_either_run_from_any_host_with_one_login_each(
    ssh, trace, pipeline, hosts, form
):
    there = landfall("compare", f"{hosts[0]}{trace}", f"{hosts[1]}{pipeline}", form, env=ssh.env)
    here = landfall("compare", trace, pipeline, form)
    # A longer name breaks its line elsewhere.
    assert there.stdout.replace("far:", "").replace("near:", "").split() == here.stdout.split()
    assert sorted(ssh.logins()) == sorted({host[:-1] for host in hosts if host})


def test_the_far_side_uses_its_index_and_tells_of_a_stale_one(ssh, trace, tmp_path):
    copy = shutil.copytree(trace, tmp_path / "copy")
    name = f"far:{copy}"
    expected = outcomes(name, READINGS, env=ssh.env)
    landfall("index", copy)
    os.utime(copy / "traces.def", (1, 1))
    result = landfall("summary", name, env=ssh.env)
    (line,) = own_lines(result)
    assert "is stale" in line and result.stdout == expected[("summary",)].stdout
    landfall("index", copy)
    garble_events(copy)
    assert_same(name, expected, env=ssh.env)


@pytest.mark.parametrize(
    "name",
    [
        "two words",
        'it\'s "quoted"',
        "$(touch ran)",
        "`touch ran`",
        "a; touch ran",
        "a\ntouch ran",
        "*",
        "$HOME",
        "-o",
        "a:b",
        "[a]:b",
        "é\\n",
    ],
)
def test_a_path_stays_text(ssh, trace, tmp_path, name):
    shutil.copytree(trace, ssh.home / name)
    result = landfall("summary", f"far:{name}", "--json", env=ssh.env, cwd=tmp_path)
    assert result.stdout == landfall("summary", trace, "--json").stdout
    assert not list(tmp_path.rglob("ran")) and ssh.logins() == ["far"]


@pytest.mark.parametrize("path", ["", ".", "~", "~/", "~/traces.otf2", "traces.otf2"])
def test_a_path_starts_in_the_far_home_folder(ssh, trace, path):
    shutil.copytree(trace, ssh.home, dirs_exist_ok=True)
    result = landfall("summary", f"far:{path}", "--json", env=ssh.env)
    assert result.stdout == landfall("summary", trace, "--json").stdout


@pytest.mark.parametrize(
    "host, given",
    [("me@far.example", "me@far.example"), ("[::1]", "::1"), ("me@[::1]", "me@::1")],
)
def test_ssh_gets_the_user_and_the_address(ssh, trace, host, given):
    landfall("summary", f"{host}:{trace}", env=ssh.env)
    assert ssh.logins() == [given]


@pytest.mark.parametrize("host", ["-oProxyCommand=id", "-v", "[-v]", "a b", "$(id)", "a;b", "[]"])
def test_a_host_that_could_be_an_option_or_a_command_is_refused(ssh, host):
    assert "is not the name of a host" in ssh.failure("summary", "--", f"{host}:trace")
    assert ssh.logins() == []


def test_a_local_name_with_a_colon_still_opens(ssh, trace, tmp_path):
    shutil.copytree(trace, tmp_path / "run:1")
    expected = landfall("summary", trace, "--json").stdout
    for name in ("run:1", "./run:1", "run:1/traces.otf2"):
        assert landfall("summary", name, "--json", cwd=tmp_path, env=ssh.env).stdout == expected
    landfall("index", "run:1", cwd=tmp_path, env=ssh.env)
    landfall("export", "run:1", "--to", "csv", cwd=tmp_path, env=ssh.env)
    assert "No such file" in ssh.failure("summary", "./run:2")
    assert ssh.logins() == []


@pytest.mark.parametrize("command", ["index", "export --to csv"])
def test_a_command_that_works_only_where_the_trace_lies_says_so(ssh, trace, command):
    line = ssh.failure(*command.split(), f"far:{trace}")
    assert f"run `landfall {command.split()[0]}` there" in line and ssh.logins() == []


def test_both_programs_may_be_shell_commands(ssh, trace, tmp_path):
    wrapper = write_script(
        tmp_path / "wrapper", f'[ "$1" = "-p 22" ] && shift && "{ssh.program}" "$@"'
    )
    env = {"LANDFALL_SSH": f"{wrapper} '-p 22'", "LANDFALL_REMOTE": f"touch loaded; {LANDFALL}"}
    assert_as_here(f"far:{trace}", trace, FEW[:1], env=env)
    assert (ssh.home / "loaded").exists()


@pytest.mark.parametrize(
    "noise",
    ["echo Welcome; echo", "printf 'no end of line'", r"printf '\0\377\033[2J\r\n'", "seq 50000"],
)
def test_what_a_login_script_prints_is_passed_over(ssh, trace, noise):
    ssh.does(f"{noise}; serve; echo Goodbye")
    assert_as_here(f"far:{trace}", trace, FEW, env=ssh.env)


def test_a_banner_reaches_the_user_without_its_control_characters(ssh, trace):
    ssh.does(r"printf 'Touch your key\033[2J\n' >&2; serve")
    result = landfall("summary", f"far:{trace}", env=ssh.env)
    assert "Touch your key" in result.stderr and "\033" not in result.stderr


@pytest.mark.parametrize(
    "script, words",
    [
        ('PATH=/absent /bin/sh -c "$command"', ["not found on far", "LANDFALL_REMOTE"]),
        ("echo 'Permission denied.' >&2; exit 255", ["cannot log in to far", "Permission denied"]),
        ("exit 2", ["another version"]),
        ("echo 'This account is closed.'", ["did not start on far"]),
        ("kill -KILL $$", ["did not start on far"]),
        ("exec cat /dev/zero", ["far answers, but not as"]),
    ],
    ids=["no landfall", "no login", "no serve", "no shell", "killed", "endless noise"],
)
def test_a_failed_start_is_explained(ssh, trace, script, words):
    ssh.does(script)
    line = ssh.failure("summary", f"far:{trace}")
    assert [word for word in words if word not in line] == [], line


def test_a_missing_ssh_is_explained(ssh, trace):
    line = ssh.failure("summary", f"far:{trace}", LANDFALL_SSH="no-such-ssh")
    assert "no-such-ssh" in line and "LANDFALL_SSH" in line


@pytest.fixture(scope="module")
def greeting():
    """All that the server says to a client that asks nothing."""
    return landfall("serve").stdout


def test_another_version_is_named_beside_this_one(ssh, trace, greeting):
    version = landfall("--version").stdout.split()[1]
    assert version in greeting
    ssh.does(f"printf %s {shlex.quote(greeting.replace(version, '99.1.2'))}; cat > /dev/null")
    line = ssh.failure("summary", f"far:{trace}")
    assert "versions differ" in line and "99.1.2" in line and version in line


def passing_on(count):
    """A command that copies so many bytes, each as soon as it comes."""
    return f"dd bs=1 count={count} status=none"


@pytest.mark.parametrize("command", ["summary", "predict", "render"])
@pytest.mark.parametrize("after", [0, 2, 60])
def test_a_connection_that_is_cut_is_called_lost(ssh, trace, tmp_path, greeting, command, after):
    ssh.does(
        f"""mkfifo replies; exec 3<&0; sh -c "$command" <&3 > replies 2> /dev/null &
        {passing_on(len(greeting) + after)} < replies
        echo 'Connection reset by peer' >&2; exit 255"""
    )
    line = ssh.failure(command, f"far:{trace}", "-o", tmp_path / "out.svg")
    assert "connection to far is lost" in line and "reset by peer" in line
    assert not (tmp_path / "out.svg").exists()


@pytest.mark.parametrize(
    "harm",
    [
        "echo 'Broadcast message from root'",
        r"printf '\0\0\0\0'",
        f"{passing_on(30)}; printf x",
        f"{passing_on(30)}; {passing_on(4)} > /dev/null; printf xxxx",
    ],
    ids=["text", "an empty message", "a byte more", "other bytes"],
)
def test_garbled_replies_are_refused(ssh, trace, greeting, harm):
    ssh.does(f"serve | {{ {passing_on(len(greeting))}; {harm}; cat; }}")
    line = ssh.failure("summary", f"far:{trace}")
    assert "far" in line and "garbled" in line


def test_a_wrong_path_there_is_named_with_its_host(ssh):
    assert ssh.failure("summary", "far:absent") == (
        "landfall: on far: absent: No such file or directory"
    )
    assert "holds no trace" in ssh.failure("summary", "far:")


def test_a_failure_there_names_the_host_once(ssh, trace, tmp_path):
    line = ssh.failure("render", f"distant:{trace}", "--finding", "99", "-o", tmp_path / "out.svg")
    assert "has no finding 99" in line and line.count("distant") == 1


@pytest.mark.parametrize(
    "words, status",
    [
        ("summary --fail-on any", 3),
        ("summary --fail-on deadlock", 0),
        ("summary --fail-on nonsense", 2),
        ("summary --begin 1000s", 2),
        ("summary --ranks 7", 2),
        ("summary --steps 500", 2),
        ("summary --step-at nowhere", 2),
        ("predict --faster nothing=2", 2),
        ("render --finding 99", 1),
    ],
)
def test_statuses_and_their_messages_are_the_local_ones(ssh, pipeline, words, status):
    assert outcome(f"far:{pipeline}", words.split(), env=ssh.env).status == status
    assert_as_here(f"far:{pipeline}", pipeline, [words.split()], env=ssh.env)


def test_a_slower_run_there_fails_the_comparison(ssh, pipeline, tmp_path):
    slower = write_pipeline(tmp_path / "slower", rounds=20)
    runs = [f"far:{pipeline}", f"far:{slower}"]
    landfall("compare", *runs, "--fail-if-slower", "5", status=3, env=ssh.env)
    landfall("compare", *reversed(runs), "--fail-if-slower", "5", env=ssh.env)


def serve_each(listener, command):
    """As inetd does, until `listener` is shut down."""
    servers = []
    try:
        while True:
            with listener.accept()[0] as connection:
                servers.append(subprocess.Popen([command], stdin=connection, stdout=connection))
    except OSError:
        for server in servers:
            server.kill()
            server.wait()


@pytest.fixture(scope="module")
def open_ssh(tmp_path_factory):
    """The environment in which `ssh` reads a configuration whose hosts are all OpenSSH's server.
    That runs as a user of its own in a namespace, and so needs neither root nor an account."""
    if not SSHD.exists() or not shutil.which("ssh"):
        pytest.skip("OpenSSH is not installed")
    folder = tmp_path_factory.mktemp("ssh")
    for key in ("host", "user"):
        harness.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key])
    (folder / "known_hosts").write_text(f"* {(folder / 'host.pub').read_text()}")
    (folder / "passwd").write_text(f"alice:x:4242:4242::{folder}:/bin/sh\n")
    (folder / "sshd_config").write_text(
        f"""HostKey {folder}/host
        AuthorizedKeysFile {folder}/user.pub
        AuthenticationMethods publickey
        StrictModes no
        UsePAM no
        KexAlgorithms curve25519-sha256
        SetEnv PATH={LANDFALL.parent}:/usr/bin:/bin
        """
    )
    inside = f"""mount --bind {folder}/passwd /etc/passwd
        exec unshare --map-user=4242 --map-group=4242 {SSHD} -i -f {folder}/sshd_config"""
    server = write_script(
        folder / "sshd", shlex.join(["exec", *namespaces("--mount"), "sh", "-ec", inside])
    )
    listener = socket.create_server(("127.0.0.1", 0))
    (folder / "config").write_text(
        f"""Host behind
          HostName 127.0.0.1
          Port {listener.getsockname()[1]}
          ProxyJump direct
        Host terminal
          RequestTTY force
        Host tmux
          RequestTTY yes
          RemoteCommand tmux attach
        Host closed
          User bob
        Host *
          ProxyCommand {server}
          User alice
          IdentityFile {folder}/user
          IdentitiesOnly yes
          IdentityAgent none
          UserKnownHostsFile {folder}/known_hosts
          BatchMode yes
        """
    )
    write_script(folder / "ssh", f'exec {shutil.which("ssh")} -F {folder}/config "$@"')
    inetd = threading.Thread(target=serve_each, args=(listener, server))
    inetd.start()
    yield {"PATH": f"{folder}:{os.environ['PATH']}", "LANDFALL_SSH": "", "LANDFALL_REMOTE": ""}
    listener.shutdown(socket.SHUT_RDWR)
    inetd.join()
    listener.close()


@pytest.mark.parametrize("host", ["direct", "alice@direct", "behind", "terminal", "tmux"])
def test_through_openssh_and_the_users_configuration_results_are_the_local_ones(
    open_ssh, trace, host
):
    assert_as_here(f"{host}:{trace}", trace, FEW, env=open_ssh)


def test_through_openssh_a_path_stays_text(open_ssh, trace, tmp_path):
    copy = shutil.copytree(trace, tmp_path / "it's $(exit 1)\n`exit 1`")
    result = landfall("summary", f"direct:{copy}", "--json", env=open_ssh)
    assert result.stdout == landfall("summary", trace, "--json").stdout


def test_a_login_that_openssh_refuses_is_explained(open_ssh, trace):
    (line,) = own_lines(landfall("summary", f"closed:{trace}", status=1, env=open_ssh))
    assert "cannot log in to closed" in line and "Permission denied" in line


def test_a_missing_landfall_behind_openssh_is_explained(open_ssh, trace):
    env = {**open_ssh, "LANDFALL_REMOTE": "no-landfall"}
    (line,) = own_lines(landfall("summary", f"direct:{trace}", status=1, env=env))
    assert "`no-landfall` was not found on direct" in line and "LANDFALL_REMOTE" in line
