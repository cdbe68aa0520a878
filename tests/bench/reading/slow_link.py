#!/usr/bin/python3
"""A real sshd behind a slow link, with no port.

    slow_link.py COMMAND...    relays the standard input and output to COMMAND, as ssh's ProxyCommand
"""

import os
import queue
import shlex
import subprocess
import sys
import threading
import time
from pathlib import Path

ONE_WAY_S = 0.025
BYTES_A_SECOND = 20e6 / 8
HOST = "far"


def set_up(folder, landfall):
    """The variables with which Landfall reaches HOST through this link."""
    folder = Path(folder)
    if os.geteuid() == 0:
        # As root, sshd needs this folder, which only its service creates.
        os.makedirs("/run/sshd", exist_ok=True)
    for key in ("host", "user"):
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True
        )
    (folder / "known_hosts").write_text(f"{HOST} {(folder / 'host.pub').read_text()}")
    (folder / "sshd_config").write_text(
        f"HostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\nStrictModes no\n"
    )
    server = [sys.executable, __file__, "/usr/sbin/sshd", "-i", "-f", f"{folder}/sshd_config"]
    (folder / "config").write_text(
        f"ProxyCommand {shlex.join(server)}\nIdentityFile {folder}/user\nIdentitiesOnly yes\n"
        f"UserKnownHostsFile {folder}/known_hosts\n"
    )
    return {
        "LANDFALL_SSH": shlex.join(["ssh", "-T", "-F", f"{folder}/config"]),
        "LANDFALL_REMOTE": shlex.quote(str(landfall)),
    }


def carry(source, target):
    under_way = queue.SimpleQueue()

    def take():
        free_at = 0
        while piece := os.read(source, 16384):
            free_at = max(free_at, time.monotonic()) + len(piece) / BYTES_A_SECOND
            under_way.put((free_at + ONE_WAY_S, piece))
        under_way.put(None)

    threading.Thread(target=take, daemon=True).start()
    with target:
        while item := under_way.get():
            time.sleep(max(0, item[0] - time.monotonic()))
            target.write(item[1])
            target.flush()


if __name__ == "__main__":
    far = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    threading.Thread(target=carry, args=(0, far.stdin), daemon=True).start()
    carry(far.stdout.fileno(), sys.stdout.buffer)
    os._exit(0)
