"""Collects the licences of the other projects' code that a tarball carries."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

# Their code is inside Landfall's own programs.
COMPILED_IN = {"cli11", "fmt", "nlohmann_json", "libstdcxx", "libgcc"}
# Several packages only refer to these.
COMMON_TEXTS = ["GPL-2", "GPL-3", "LGPL-2.1", "LGPL-3"]
INTRODUCTION = """\
This tarball carries code from the packages below. Each has its licence in the folder of its name,
and the texts to which several refer are in common/. The shared libraries are conda-forge's, with
only their symbols stripped and their search paths changed, and you may replace them. A package's
recipe on conda-forge, or its source package in Debian, leads to its source.

"""


def debian_copyright(name: str) -> Path:
    return Path("/usr/share/doc", name, "copyright")


def copy_texts(package: dict[str, Any], tools: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    unpacked = Path(package["extracted_package_dir"])
    if not unpacked.is_dir():
        sys.exit(f"{unpacked} has left micromamba's cache: delete {tools}, and run this again")
    if (unpacked / "info/licenses").is_dir():
        shutil.copytree(unpacked / "info/licenses", folder, dirs_exist_ok=True)
    for name in package["files"]:
        if name.startswith("share/") and "licen" in name.lower():
            shutil.copy(tools / name, folder)
    # FreeType's package has no text, and Debian's of the same name has.
    if not any(folder.iterdir()):
        shutil.copy(debian_copyright(package["name"]), folder)


def write_licences(folder: Path, libraries: Path, tools: Path, from_debian: list[str]) -> None:
    """`libraries` holds copies from the conda environment `tools`. Fails if one has no licence."""
    unclaimed = {path.name for path in libraries.glob("lib*")}
    lines = []
    for record in sorted(tools.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        own = {name for name in unclaimed if f"lib/{name}" in package["files"]}
        if own or package["name"] in COMPILED_IN:
            unclaimed -= own
            copy_texts(package, tools, folder / package["name"])
            lines.append("{name} {version} {build} (conda-forge): {license}".format(**package))
            lines.extend(f"    {name}" for name in sorted(own))
    if unclaimed:
        sys.exit(f"no package is known for {', '.join(sorted(unclaimed))}")
    for name in from_debian:
        (folder / name).mkdir()
        shutil.copy(debian_copyright(name), folder / name)
        query = ["dpkg-query", "-W", "-f", "${Package} ${Version} (Debian)", name]
        lines.append(subprocess.run(query, check=True, capture_output=True, text=True).stdout)
    (folder / "common").mkdir()
    for name in COMMON_TEXTS:
        shutil.copy(Path("/usr/share/common-licenses", name), folder / "common")
    (folder / "README").write_text(INTRODUCTION + "\n".join(lines) + "\n")
