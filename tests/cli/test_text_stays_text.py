"""Whatever characters a trace's names hold, every output shows them and none obeys them."""

import csv
import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from archives import Names, checked, write_pipeline
from harness import SHM, landfall, mpirun, trace

# QQ becomes two bytes that are not UTF-8.
AWKWARD = "=1+1,\"a\";'b'\\ <script>x</script>]]>&amp;{}%n\x1b[2J\n\r\t\x7f\x9b\u202e\uffffé QQ"
NOT_PRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\uffff]")


def written(folder):
    names = Names(AWKWARD, AWKWARD, AWKWARD, "MPI_Recv" + AWKWARD)
    definitions = write_pipeline(folder, names=names) / "traces.def"
    definitions.write_bytes(definitions.read_bytes().replace(b"QQ", b"\xff\xc3"))


def traced(folder, build_program):
    """The program, its source file and a setting have awkward names."""
    name = AWKWARD.replace("/", "").encode().replace(b"QQ", b"\xff\xc3")
    literal = '"' + "".join(f"\\{byte:03o}" for byte in name) + '"'
    program = build_program("=<script>\x1b'\".c", "-DFIRST_LINE=10", f"-DFILE_NAME={literal}")
    trace(folder, mpirun(2, *SHM), program, 20, env={"MPICH_NOTE": AWKWARD})


@pytest.fixture(scope="module", params=["written", "traced"])
def awkward(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param) / "trace"
    if request.param == "written":
        written(folder)
    else:
        traced(folder, request.getfixturevalue("build_program"))
    return folder


@pytest.fixture
def output(tmp_path):
    """Runs a command with -o, and returns what it wrote, which must be printable UTF-8."""

    def run(*arguments, name="output"):
        result = landfall(*arguments, "-o", tmp_path / name)
        text = (tmp_path / name).read_bytes().decode("utf-8")
        assert not NOT_PRINTABLE.search(text + result.stderr)
        return text

    return run


def test_a_terminal_gets_control_characters_spelled_out(awkward, pipeline, output):
    assert "<script>x" in output("summary", awkward, "--all")
    assert "\\x1b" in output("compare", awkward, pipeline, "--all")


def test_an_error_message_shows_an_awkward_path(tmp_path):
    result = landfall("summary", tmp_path / "a\x1b[2J\udcffb", status=1)
    assert "a\\x1b[2J\ufffdb" in result.stderr


def test_json_keeps_every_character(awkward, pipeline, output):
    start = json.dumps(AWKWARD.partition("<")[0])[:-1]
    assert start in json.dumps(checked(output("summary", awkward, "--json")))
    checked(output("compare", awkward, pipeline, "--json"))
    events = json.loads(output("export", awkward, "--to", "perfetto"))["traceEvents"]
    assert json.dumps("\x1b[2J\n\r\t\x7f\x9b\u202e\uffffé \ufffd")[1:-1] in json.dumps(events)


def test_csv_has_whole_rows_and_no_formula(awkward, output):
    header, *rows = csv.reader(io.StringIO(output("export", awkward, "--to", "csv")))
    assert len(rows) == 10 and all(len(row) == len(header) for row in rows)
    fields = [field for row in rows for field in row]
    assert any("=1+1,\"a\";'b'" in field for field in fields)
    assert not any(field.startswith(("=", "+", "-", "@")) for field in fields)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def test_html_has_no_script_and_refers_to_nothing(awkward, output):
    page = Page(output("export", awkward, "--to", "html"))
    assert "<script>x" in page.text and "]]>&amp;{}%n" in page.text
    assert {"svg", "table"} <= page.tags
    assert not page.tags & {"script", "link", "img", "iframe"}
    assert not page.attributes & {"src", "href"}


def test_svg_is_well_formed(awkward, output):
    picture = ElementTree.fromstring(output("render", awkward, name="picture.svg"))
    assert "=" in "".join(picture.itertext())
    assert not [element for element in picture.iter() if element.tag.endswith("script")]
