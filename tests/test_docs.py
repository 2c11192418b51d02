"""The manual is run.

A page's ```python blocks and the `$ quarterturn` lines of its ```console blocks run in order, as one script in a
temporary folder. `<!-- extra: torch -->` on the line before a block names the optional modules that it needs. Commands
that are too slow to run go in ```sh blocks, and have only their flags checked. A ```text block right after a
```python block is what that prints, unless `<!-- varies -->` is on the line before it.
"""

import ast
import itertools
import re
import shlex
import sys
import tomllib
from typing import NamedTuple

import pytest

import quarterturn as qt
from quarterturn.cli import main
from quarterturn.core import registry
from tests.processes import ROOT, finish, run, start

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
QUICK_PAGES = (
    "README",
    "environments",
    "reporting",
    "turning-points",
    "house-of-doors",
)  # the others start many commands, or compile
BLOCK = re.compile(r"^(?:<!-- extra: (.*?) -->\n)? *```(\w*)\n((?s:.*?))^ *```$", re.MULTILINE)


class Block(NamedTuple):
    language: str
    text: str
    line: int  # of its first line of text, from 0
    extras: list[str]


def blocks(page):
    text = page.read_text(encoding="utf-8")
    for match in BLOCK.finditer(text):
        yield Block(match[2], match[3], text.count("\n", 0, match.start(3)), re.findall(r"[\w.]+", match[1] or ""))


def commands(block):
    """Each command, with the line that follows it."""
    lines = re.sub(r"\\\n\s*", "", block.text).splitlines()
    for line, after in zip(lines, [*lines[1:], ""], strict=False):
        if block.language == "sh" or (block.language == "console" and line.startswith("$ ")):
            yield line.removeprefix("$ "), after


def code(block):
    if block.language == "python":
        yield from block.text.splitlines()
    for command, after in commands(block) if block.language == "console" else ():
        if command.startswith("quarterturn"):
            status = 2 if after.startswith("quarterturn: ") else 0  # the page shows a refusal
            command = f"{shlex.quote(sys.executable)} -m {command}"
            yield f"assert __import__('subprocess').call({command!r}, shell=True) == {status}"


def run_page(page, folder, with_extras):
    lines = []
    for block in blocks(page):
        if with_extras or not block.extras:
            lines += [""] * (block.line - len(lines)) + [*code(block)]  # so that a traceback has the page's line
    script = folder / f"{page.stem}_page.py"
    script.write_text("\n".join(lines), encoding="utf-8")
    settings = {"SDL_VIDEODRIVER": "dummy", "QUARTERTURN_TABLES": folder, "PYTHONIOENCODING": "utf-8"}
    output = finish(start(script, cwd=folder, path=[ROOT / "examples"], **settings))
    for block, shown in itertools.pairwise(blocks(page)):
        follows = block.line + block.text.count("\n") + 3 == shown.line
        if follows and (block.language, shown.language) == ("python", "text") and (with_extras or not block.extras):
            assert shown.text.strip() in output, f"line {shown.line} shows another output"


def runs():
    for page in PAGES:
        if any(any(code(block)) for block in blocks(page) if not block.extras):
            yield pytest.param(page, False, id=page.name, marks=[pytest.mark.slow] * (page.stem not in QUICK_PAGES))
        if extras := {module for block in blocks(page) for module in block.extras}:
            yield pytest.param(
                page, True, id=f"{page.name}-extras", marks=[pytest.mark.extra(*extras), pytest.mark.slow]
            )


@pytest.mark.parametrize(("page", "with_extras"), list(runs()))
def test_the_snippets_run(page, with_extras, tmp_path):
    run_page(page, tmp_path, with_extras)


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        ("```python\nassert known == 2\n```", "line 6"),
        ("```python\nprint(known)\n```\n\n```text\n2\n```", "another output"),
        ("```console\n$ quarterturn smoke chess\n```", "unknown game"),
    ],
)
def test_a_broken_snippet_is_noticed(broken, message, tmp_path):
    (tmp_path / "page.md").write_text(f"```python\nknown = 1\n```\n\n{broken}\n")
    with pytest.raises(AssertionError, match=message):
        run_page(tmp_path / "page.md", tmp_path, with_extras=False)


def flags_used(program, pages=PAGES):
    """For each match of the pattern in any command of any page, the flags that it is given."""
    used = {}
    for command, _ in (each for page in pages for block in blocks(page) for each in commands(block)):
        for name, arguments in re.findall(rf"{program}([^&|;#]*)", command):
            used.setdefault(name, set()).update(flags_in(arguments))
    return used


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--\w[\w-]*", text))


@pytest.mark.parametrize(("name", "flags"), flags_used(r"(?:^|[ /])quarterturn ([a-z]+)").items())
def test_commands_have_the_flags_that_pages_give_them(name, flags, capsys):
    with pytest.raises(SystemExit) as stopped:
        main([name, "--help"])
    assert stopped.value.code == 0
    assert flags <= flags_in(capsys.readouterr().out)


def examples():
    for path, flags in flags_used(r"(examples/\w+\.py)", [*PAGES, *ROOT.glob("tests/release/*/manual/*.md")]).items():
        source = ast.parse((ROOT / path).read_text(encoding="utf-8") if (ROOT / path).exists() else "")
        imports = [node for node in source.body if isinstance(node, ast.Import | ast.ImportFrom)]
        modules = {getattr(node, "module", node.names[0].name).partition(".")[0] for node in imports}
        yield pytest.param(path, flags, id=path, marks=[pytest.mark.slow, pytest.mark.extra(*modules)] * bool(flags))


@pytest.mark.parametrize(("path", "flags"), list(examples()))
def test_examples_have_the_flags_that_pages_give_them(path, flags):
    assert (ROOT / path).exists()
    assert not flags or flags <= flags_in(run(path, "--help"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^):#]+)[)#]", BLOCK.sub("", page.read_text(encoding="utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", ["turning_points", "house_of_doors"])
def test_a_games_page_begins_with_its_spaces_and_lists_its_versions(name):
    text, env = (ROOT / f"docs/{name.replace('_', '-')}.md").read_text(encoding="utf-8"), qt.env(name)
    table = dict(re.findall(r"^\| (.*) \| (.*) \|$", text.split("\n\n")[1], re.MULTILINE))
    board, actions = env.observation_space("player_0")["observation"], env.action_space("player_0")
    for row, fact in {
        "Import": env.metadata["name"],
        "Agents": env.possible_agents,
        "Action Shape": actions.shape,
        "Action Values": actions,
        "Observation Shape": board.shape,
        "Observation Values": [int(board.low.min()), int(board.high.max())],
        "State Shape": env.state_space.shape,
    }.items():
        assert str(fact) in table[row]
    versions = [str(definition.version) for definition in registry.definitions() if definition.name == name]
    assert re.findall(r"^- \*\*v(\d+)", text.partition("## Versions")[2], re.MULTILINE) == versions


def test_the_citation_names_this_release():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert f"\nversion: {project['version']}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
