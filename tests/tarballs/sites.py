"""Two machines on which an ordinary user unpacks the tarballs. Neither shows the checkout, or the
libraries with which they were built."""

import os
import shlex
import shutil
from pathlib import Path

import harness

TARBALLS = Path(os.environ["LANDFALL_TARBALLS"])
TOOLCHAINS = Path(os.environ["LANDFALL_TOOLCHAINS"])
TOOLS = TOOLCHAINS / "gcc" / "tools"
NOBODY = 65534
EXCHANGE = harness.SOURCE / "tests/cli/programs/exchange.c"


class Site:
    """A subclass gives `root`, `mounts`, `path` and `lmod`, and its MPIs and LAMMPS."""

    def __init__(self, home):
        self.home = home
        home.mkdir()
        os.chown(home, NOBODY, NOBODY)
        for file in [*TARBALLS.glob("*.tar.gz"), "/usr/share/lammps/examples/melt/in.melt"]:
            shutil.copy(file, home)

    def command(self, script):
        environment = [f"HOME={self.home}", f"PATH={self.path}", "OMP_NUM_THREADS=1"]
        script = f"cd; source {self.lmod}/init/bash; set -e; {script}"
        user = ["chroot", f"--userspec={NOBODY}:{NOBODY}", "--groups=", self.root]
        inside = [*user, "/usr/bin/env", "-i", *environment, "bash", "-c", script]
        mounts = [shlex.join(["mount", *map(str, words)]) for words in self.mounts]
        return ["unshare", "--mount", "sh", "-ec", "; ".join([*mounts, 'exec "$@"']), "sh", *inside]

    def run(self, script, **options):
        return harness.run(self.command(script), **options)

    def unpack(self, folder, *patterns):
        """Unpacks in one place and moves to `folder`. Returns the line that loads the module."""
        steps = [f"tar xzf {pattern} -C unpacked" for pattern in patterns]
        self.run("; ".join(["mkdir unpacked", *steps, f"mv unpacked/* {folder}; rmdir unpacked"]))
        return f"module use {self.home}/{folder}/share/modulefiles; module load landfall"


class Debian(Site):
    root = "/"
    path = "/usr/bin"
    lmod = "/usr/share/lmod/lmod"
    mounts = [["-t", "tmpfs", "none", folder] for folder in (TOOLCHAINS, harness.SOURCE)]
    launchers = {"openmpi": "mpirun.openmpi --oversubscribe", "mpich": "mpiexec.mpich"}
    versions = {"openmpi": "Open MPI 4", "mpich": "MPICH 4"}
    lammps = "lmp"

    def compile(self, mpi, program):
        harness.run([f"mpicc.{mpi}", "-g", EXCHANGE, "-o", self.home / program])


class OldGlibc(Site):
    """Has glibc 2.28, a shell, and conda-forge's programs, whose libraries are on no search path."""

    shell = TOOLCHAINS / "shell"
    path = shell / "bin"
    lmod = shell / "lmod/lmod"
    prefixes = {"openmpi": TOOLCHAINS / "lammps", "mpich": TOOLCHAINS / "mpich"}
    launchers = {
        # Its launcher can fail to place PMIx's shared memory, which this setting does without.
        "openmpi": f"PMIX_MCA_gds=hash {prefixes['openmpi']}/bin/mpirun --oversubscribe",
        "mpich": f"{prefixes['mpich']}/bin/mpiexec",
    }
    versions = {"openmpi": "Open MPI 5", "mpich": "MPICH 5"}
    lammps = prefixes["openmpi"] / "bin/lmp"

    def __init__(self, home):
        super().__init__(home)
        self.root = home.with_name("root")
        (sysroot,) = TOOLS.glob("*-conda-linux-gnu/sysroot")
        own = ["/dev", "/proc", "/sys", home, self.shell, *self.prefixes.values()]
        shown = {"/lib64": sysroot / "lib64", **{folder: folder for folder in own}}
        for folder in [*shown, "/bin", "/usr/bin", "/etc", "/tmp"]:
            Path(f"{self.root}{folder}").mkdir(parents=True, exist_ok=True)
        self.mounts = [["--rbind", source, f"{self.root}{at}"] for at, source in shown.items()]
        (self.root / "tmp").chmod(0o1777)
        (self.root / "bin/sh").symlink_to(self.path / "bash")
        (self.root / "usr/bin/env").symlink_to(self.path / "env")
        (self.root / "etc/passwd").write_text(f"nobody:x:{NOBODY}:{NOBODY}::{home}:/bin/sh\n")
        (self.root / "etc/hosts").write_text("127.0.0.1 localhost\n")

    def compile(self, mpi, program):
        prefix = self.prefixes[mpi]
        link = [f"-L{prefix}/lib", "-lmpi", f"-Wl,-rpath,{prefix}/lib,--allow-shlib-undefined"]
        compiler = [TOOLS / "bin/gcc", "-g", f"-I{prefix}/include"]
        harness.run([*compiler, EXCHANGE, *link, "-o", self.home / program])
