"""The installed manual, the man page and the completion, against the program that they describe."""

import csv
import re

import pytest

from harness import BUILD, LANDFALL, SOURCE, landfall, run

DOCS = SOURCE / "docs"
SUBCOMMANDS = re.findall(r"^  ([a-z]+)  ", landfall("--help").stdout, re.MULTILINE)
#: By these, Landfall's own processes talk to each other.
INTERNAL_VARIABLES = {"LANDFALL_ASKPASS", "LANDFALL_WATCHED"}
NOT_TABLES = {"folded", "perfetto", "html"}


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page):
    """Yields the file and the anchor of each link that stays on this machine."""
    for link in re.findall(r"\]\(([^)]+)\)", prose_of(page)):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def man_page():
    return (BUILD / "landfall.1").read_text().replace("\\-", "-")


def missing(words, text):
    assert words
    return sorted(word for word in words if not re.search(rf"(?<![\w-]){word}(?![\w-])", text))


def completions(*words):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _landfall "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    completion = SOURCE / "packaging" / "landfall.bash"
    return run(["bash", "-c", script, completion, LANDFALL, *words]).stdout.split()


def choices_in_help(subcommand, option):
    """Those of a help line that ends in a list such as "csv, calls or html"."""
    line = re.search(rf"^  {option} .*", landfall(subcommand, "--help").stdout, re.MULTILINE)[0]
    return re.split(", | or ", re.search(r"([a-z-]+, )*[a-z-]+ or [a-z-]+", line)[0])


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("manual")
    run(["cmake", "--install", BUILD, "--prefix", prefix, "--component", "landfall"])
    return (prefix / "share" / "doc" / "landfall").resolve()


def test_every_link_of_the_installed_manual_leads_somewhere(installed):
    dead = [
        f"{page.relative_to(installed)}: {target.name}#{anchor}"
        for page in installed.rglob("*.md")
        for target, anchor in links_of(page)
        if not target.is_file() or (anchor and anchor not in anchors_of(target))
    ]
    assert dead == []


def test_the_readme_lists_every_page_and_every_picture_is_shown(installed):
    pages = set(installed.rglob("*.md"))
    listed = {target for target, _ in links_of(installed / "README.md")}
    assert pages - listed == {installed / "README.md"}
    linked = {target for page in pages for target, _ in links_of(page)}
    assert set(installed.rglob("*.png")) <= linked


def test_the_source_files_that_the_manual_names_exist():
    folders = "|".join(path.parent.name for path in SOURCE.glob("*/CMakeLists.txt"))
    pattern = rf"`((?:{folders}|scripts|packaging)/[\w./-]*)[` ]"
    named = {name for page in DOCS.rglob("*.md") for name in re.findall(pattern, prose_of(page))}
    assert len(named) > 50 and sorted(name for name in named if not (SOURCE / name).exists()) == []


@pytest.mark.parametrize("subcommand", SUBCOMMANDS)
def test_a_command_has_examples_and_is_documented_with_its_options(subcommand):
    text = landfall(subcommand, "--help").stdout
    assert f"landfall {subcommand} " in text.partition("Examples:")[2]
    options = set(re.findall(r"^  (?:-.,)?(--[a-z-]+)", text, re.MULTILINE))
    for manual in (man_page(), (DOCS / "reference.md").read_text()):
        assert f"landfall {subcommand}" in manual
        assert missing(options | {"--help"}, re.sub(r"\\f.", " ", manual)) == []
    assert subcommand in completions("")
    assert set(completions(subcommand, "--")) == options


@pytest.mark.parametrize(
    "subcommand, option",
    [("export", "--to"), ("scale", "--problem"), ("run", "--mpi")]
    + [("render", f"--{name}") for name in "show heat matrix traffic by fold color theme".split()],
)
def test_the_values_of_an_option_are_documented_and_completed(subcommand, option):
    values = choices_in_help(subcommand, option)
    assert set(completions(subcommand, option, "")) == set(values)
    assert missing(values, man_page()) == []
    page = "outputs.md" if subcommand == "export" else "reference.md"
    assert missing(values, (DOCS / page).read_text()) == []


def test_every_variable_is_documented():
    sources = [
        path
        for folder in SOURCE.glob("*/CMakeLists.txt")
        if folder.parent.name != "tests"
        for path in folder.parent.rglob("*.[ch]pp")
    ]
    used = {name for path in sources for name in re.findall(r'"(LANDFALL_\w+)', path.read_text())}
    used |= set(re.findall(r"LANDFALL_\w+", (SOURCE / "packaging/slurm/task-prolog").read_text()))
    for manual in (man_page(), (DOCS / "reference.md").read_text()):
        assert set(re.findall(r"LANDFALL_\w+", manual)) == used - INTERNAL_VARIABLES


def test_every_kind_of_finding_is_documented_and_completed(pipeline):
    message = landfall("summary", pipeline, "--fail-on", "?", status=2).stderr
    kinds = set(message.partition("; use ")[2].partition(", or any")[0].split(", "))
    assert set(re.findall(r"^### `(\w+)`", (DOCS / "findings.md").read_text(), re.M)) == kinds
    assert set(completions("summary", "--fail-on", "")) == kinds | {"any"}
    assert missing(kinds, man_page()) == []
    for name in ("summary", "compare"):
        schema = SOURCE / "packaging" / "schemas" / f"{name}.schema.json"
        assert missing(kinds, schema.read_text()) == []


def test_every_column_of_the_exports_is_documented(pipeline):
    page = (DOCS / "outputs.md").read_text()
    for table in set(choices_in_help("export", "--to")) - NOT_TABLES:
        columns = next(csv.reader(landfall("export", pipeline, "--to", table).stdout.splitlines()))
        description = page.partition(f"`--to {table}`")[2].partition("`--to ")[0]
        assert missing(columns, description) == [], table


@pytest.mark.parametrize(
    "words, expected",
    [
        (["su"], ["summary", "survey"]),
        (["export", "trace", "--to", "p"], ["phases", "perfetto"]),
        (["summary", "--fail"], ["--fail-on"]),
        (["summary", "--fail-on", "late_s"], ["late_sender"]),
        (["summary", "tra"], []),
        (["run", "-o", "trace", "--jo"], ["--journal-dir"]),
        (["run", "--no-files", "--jo"], ["--journal-dir"]),
        (["run", "--no-files", "./app", "--jo"], []),
        (["run", "./app", "--jo"], []),
    ],
)
def test_bash_completes_subcommands_options_and_values(words, expected):
    assert completions(*words) == expected
