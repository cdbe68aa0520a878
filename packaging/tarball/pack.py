"""Packs a build of scripts/try-toolchain as two tarballs, which unpack into the same folder.

    pack.py TOOLCHAIN OUTPUT
"""

import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from licences import write_licences

HERE = Path(__file__).resolve().parent
OLDEST_GLIBC = (2, 28)
GLIBC_LIBRARY = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util)\.so\.\d+")
# The window, PNG without a display, and dead keys.
QT_PLUGINS = [
    "platforms/libqxcb.so",
    "platforms/libqoffscreen.so",
    "platforminputcontexts/libcomposeplatforminputcontextplugin.so",
]
OTF2, DEJAVU = "libopen-trace-format2-dev", "fonts-dejavu-core"
FONTS = ["DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSansMono.ttf"]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def install(build: Path, prefix: Path, *components: str) -> None:
    for component in components:
        output_of("cmake", "--install", build, "--prefix", prefix, "--component", component)


def needed_by(binary: Path) -> list[str]:
    return output_of("patchelf", "--print-needed", binary).split()


def set_search_path(binary: Path, path: str) -> None:
    """The older kind of path outranks LD_LIBRARY_PATH, where a site may have an old libstdc++.
    It is also passed on to all that a file loads, so the tracers get the newer kind."""
    kind = [] if binary.name.startswith("liblandfall") else ["--force-rpath"]
    output_of("patchelf", *kind, "--set-rpath", path, binary)


def binaries_in(prefix: Path) -> list[Path]:
    files = [path for path in prefix.rglob("*") if path.is_file() and not path.is_symlink()]
    return [path for path in files if path.read_bytes().startswith(b"\x7fELF")]


def finish_binaries(prefix: Path, libraries: Path) -> None:
    """Fails unless each needs only the oldest glibc and what is in `libraries`."""
    for binary in binaries_in(prefix):
        # Landfall's own keep their functions' names, for a report of a crash.
        is_own = "landfall" in binary.name
        output_of("strip", "--strip-debug" if is_own else "--strip-unneeded", binary)
        way = os.path.relpath(libraries, binary.parent)
        # The second entry leads the viewer to libdw, in the first tarball.
        to_libdw = ":$ORIGIN/.." if binary.name == "landfall-view" else ""
        set_search_path(binary, f"$ORIGIN/{way}{to_libdw}")
        for name in needed_by(binary):
            if not GLIBC_LIBRARY.fullmatch(name) and not (libraries / name).exists():
                sys.exit(f"{binary.name} needs {name}, which is not in the tarball")
        versions = re.findall(r"Name: GLIBC_(\d+)\.(\d+)", output_of("readelf", "-V", binary))
        if any((int(major), int(minor)) > OLDEST_GLIBC for major, minor in versions):
            sys.exit(f"{binary.name} needs too new a glibc")


def lay_out_commands(build: Path, tools: Path, prefix: Path, version: str) -> None:
    install(build, prefix, "landfall", "libraries", "openmpi", "mpich")
    copy(HERE / "modulefile", prefix / "share/modulefiles/landfall" / version)
    # `landfall` then finds the site's MPI for them: see cli/mpi_library.hpp.
    for module in prefix.glob("lib/liblandfall-parallel-*.so"):
        for name in needed_by(module):
            if name.startswith("libmpi"):
                output_of("patchelf", "--remove-needed", name, module)
    libraries = prefix / "lib/landfall"
    finish_binaries(prefix, libraries)
    write_licences(prefix / "share/doc/landfall/licences", libraries, tools, [OTF2])


def lay_out_viewer(build: Path, tools: Path, prefix: Path) -> None:
    """Qt's libraries have a folder of their own, where the MPI of `--parallel` never looks."""
    install(build, prefix, "viewer")
    folder = prefix / "lib/landfall/viewer"
    copy(prefix / "bin/landfall-view", folder / "landfall-view")
    copy(HERE / "landfall-view", prefix / "bin/landfall-view")
    copy(HERE / "fonts.conf", folder / "fonts.conf")
    for font in FONTS:
        copy(Path("/usr/share/fonts/truetype/dejavu") / font, folder / "fonts" / font)
    for plugin in QT_PLUGINS:
        copy(tools / "lib/qt6/plugins" / plugin, folder / "plugins" / plugin)
    unread = binaries_in(folder)
    while unread:
        for name in needed_by(unread.pop()):
            if not GLIBC_LIBRARY.fullmatch(name) and not (folder / name).exists():
                copy(tools / "lib" / name, folder / name)
                unread.append(folder / name)
    finish_binaries(prefix, folder)
    write_licences(prefix / "share/doc/landfall-viewer/licences", folder, tools, [OTF2, DEJAVU])


def write_tarball(prefix: Path, top: str, path: Path) -> None:
    def for_everyone(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
        entry.mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
        return entry

    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        archive.add(prefix, top, filter=for_everyone)
    print(f"{path}: {path.stat().st_size / 1e6:.0f} MB")


def main(toolchain: Path, output: Path) -> None:
    build, tools = toolchain / "build", toolchain / "tools"
    os.environ["PATH"] = f"{tools}/bin:{os.environ['PATH']}"
    version = output_of(build / "bin/landfall", "--version").split()[-1]
    ending = f"{version}-linux-{platform.machine()}.tar.gz"
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        commands, viewer = Path(temporary, "commands"), Path(temporary, "viewer")
        lay_out_commands(build, tools, commands, version)
        lay_out_viewer(build, tools, viewer)
        write_tarball(commands, f"landfall-{version}", output / f"landfall-{ending}")
        write_tarball(viewer, f"landfall-{version}", output / f"landfall-viewer-{ending}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
