"""How Sphinx builds the manual, and the two parts of the reference that it cannot find by itself."""

import contextlib
import importlib.metadata
import inspect
import io
import pkgutil
import textwrap
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from quarterturn import cli
from quarterturn.core import hooks
from quarterturn.jit.compiler import Hook

project, release = "quarterturn", importlib.metadata.version("quarterturn")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_title, html_show_copyright = "furo", project, False
default_role, myst_heading_anchors = "code", 3
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints, napoleon_use_ivar = "none", True
# So that the site builds with no framework installed.
autodoc_mock_imports = [
    "benchmarl",
    "filelock",
    "flax",
    "jax",
    "open_spiel",
    "pyspiel",
    "ray",
    "stable_baselines3",
    "tensorboard",
    "tensordict",
    "torch",
    "torchrl",
]


class Commands(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        sections = []
        for command in (module.name for module in pkgutil.iter_modules(cli.commands.__path__)):
            with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
                cli.main([command, "--help"])
            sections.append(
                f"{command}\n{'-' * len(command)}\n\n.. code-block:: text\n\n{textwrap.indent(text.getvalue(), '   ')}"
            )
        return self.parse_text_to_nodes("\n".join(sections), allow_section_headings=True)


class Kernels(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        functions = (each.function for each in vars(hooks).values() if isinstance(each, Hook))
        return self.parse_text_to_nodes(
            "\n\n".join(
                f".. py:function:: {function.__name__}({', '.join(inspect.signature(function).parameters)})\n"
                f"   :no-index:\n\n{textwrap.indent(inspect.getdoc(function) or '', '   ')}"
                for function in functions
            )
        )


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("commands", Commands)
    app.add_directive("kernels", Kernels)
    return {"parallel_read_safe": True}
