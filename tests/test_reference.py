"""All that is public is in the reference, with a docstring that names its arguments and examples that run."""

import doctest
import functools
import importlib
import inspect
import pkgutil
import re

import pytest

import quarterturn as qt
from quarterturn.core.states import Starts
from quarterturn.jit.compiler import Kernel
from tests.processes import ROOT, run

STUBS = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("docs/reference/*.rst"))
MODULES, CLASSES = (re.findall(rf"auto{kind}:: ([\w.]+)", STUBS) for kind in ("module", "class"))
NEEDS = {
    "sb3": "sb3_contrib",
    "torchrl": "torchrl",
    "benchmarl": "benchmarl",
    "jax": "jax",
    "openspiel": "pyspiel",
    "rllib": "ray",
    "quarterturn.training": "torch",
    "quarterturn.training.run.Run": "tensorboard",
}
INTERNAL_MEMBERS = {"Agent": {"act", "probabilities"}}  # of these classes, only the members named here are public


def public(place):
    """Each name, with its value."""
    found = pkgutil.resolve_name(place)
    if isinstance(found, type):
        named = {found.__name__: found}
    else:
        own = [name for name, value in vars(found).items() if getattr(value, "__module__", None) == place]
        named = {name: getattr(found, name) for name in getattr(found, "__all__", own) if name[0] != "_"}
    for name, value in named.items():
        value = value.function if isinstance(value, Kernel) else value
        if inspect.ismodule(value) or getattr(value, "__module__", "").startswith("quarterturn"):
            yield name, value
        for parent in value.__mro__ if isinstance(value, type) else ():
            for key, member in vars(parent).items() if parent.__module__.startswith("quarterturn") else ():
                is_code = inspect.isroutine(getattr(value, key, None)) or isinstance(
                    member, property | functools.cached_property
                )
                if key[0] != "_" and is_code and key in INTERNAL_MEMBERS.get(name, [key]):
                    yield f"{name}.{key}", getattr(value, key)


def faults(name, value):
    text = value.__doc__ or ""
    if not text.strip() or text.startswith(f"{name}("):  # a dataclass writes its own
        return [f"{name} has no docstring"]
    is_made_for_users = name in ("Agent", "Batch", "Game", "State", "Tablebase", "GameEnv", "ParallelGameEnv")
    if (
        not (inspect.isroutine(value) or isinstance(value, type))
        or isinstance(value, functools.cached_property)
        or is_made_for_users
    ):
        return []
    if isinstance(value, type) and not {"__init__", "_fields"} & vars(value).keys():
        return []
    arguments = {argument for argument in inspect.signature(value).parameters if argument[0] != "_"} - {
        "self",
        "args",
        "kwargs",
    }
    return [f"{name} does not name {argument}" for argument in arguments - set(re.findall(r"\w+", text))]


def places():
    for place in MODULES + CLASSES:
        needs = NEEDS.get(place.removeprefix("quarterturn.adapters."))
        yield pytest.param(place, id=place, marks=[pytest.mark.extra(needs), pytest.mark.slow] if needs else [])


@pytest.mark.parametrize("place", list(places()))
def test_every_public_name_has_a_docstring_that_names_its_arguments(place):
    assert [fault for entry in public(place) for fault in faults(*entry)] == []


def unreadable(name, value):
    """`help` spells an alias out, unless its file has `from __future__ import annotations`."""
    if not (inspect.isfunction(value) or isinstance(value, type)):
        return []
    signature = inspect.signature(value)
    annotations = [*(each.annotation for each in signature.parameters.values()), signature.return_annotation]
    shown = [inspect.formatannotation(each) for each in annotations if not isinstance(each, str | type)]
    return [f"{name} in {value.__module__}"] * any(len(text) > 60 for text in shown)


@pytest.mark.parametrize("place", list(places()))
def test_no_signature_spells_out_an_alias(place):
    assert [fault for entry in public(place) for fault in unreadable(*entry)] == []


@pytest.mark.parametrize("place", list(places()))
def test_the_examples_in_docstrings_run(place, tables, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for name, value in public(place):
        runner.run(doctest.DocTestParser().get_doctest(value.__doc__ or "", {"qt": qt}, name, None, 0))
    assert runner.failures == 0


def test_a_missing_docstring_or_argument_is_noticed():
    def half(told, untold):
        """It names `told`."""

    assert faults("half", half) + faults("none", lambda: 0) == ["half does not name untold", "none has no docstring"]


def test_an_alias_that_is_spelt_out_is_noticed():
    def spelt(starts: Starts): ...
    def named(starts: "Starts"): ...

    assert unreadable("spelt", spelt) + unreadable("named", named) == [f"spelt in {__name__}"]


def test_every_module_that_declares_its_names_is_in_the_reference():
    source = ROOT / "envs"
    files = [path for path in source.rglob("*.py") if re.search(r"^__all__", path.read_text(encoding="utf-8"), re.M)]
    declaring = {".".join(path.relative_to(source).with_suffix("").parts).removesuffix(".__init__") for path in files}
    assert {name for name in declaring if not name.startswith(("quarterturn.games", "quarterturn.jit"))} <= set(MODULES)


@pytest.mark.slow
@pytest.mark.extra("sphinx", "myst_parser", "furo")
def test_the_site_builds_strictly_and_can_be_searched(tmp_path):
    run("-m", "sphinx", "-W", "-q", "docs", tmp_path)
    index = (tmp_path / "searchindex.js").read_text(encoding="utf-8")
    assert all(word in index for word in ("parallel_env", "seat_intervals", "LearnerVecEnv", "Cross-play"))
    assert "--opening" in (tmp_path / "reference/commands.html").read_text(encoding="utf-8")
    assert "team_score" in (tmp_path / "reference/authoring.html").read_text(encoding="utf-8")


@pytest.mark.extra("jupytext")
def test_the_tutorial_opens_as_a_notebook_of_its_python_blocks():
    from tests.test_docs import blocks

    page = ROOT / "docs/tutorial.md"
    cells = [cell.source for cell in importlib.import_module("jupytext").read(page).cells if cell.cell_type == "code"]
    assert cells == [block.text.strip() for block in blocks(page) if block.language == "python"]
