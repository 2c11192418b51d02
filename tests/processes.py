"""Fresh Python processes, for tests of what may crash or hang."""

import contextlib
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[1]


def start(*arguments, path=(), cwd=ROOT, **variables):
    """`path` goes before the checkout on the module path. A variable that is None is unset."""
    folders = [*map(str, path), str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
    merged = {**os.environ, "PYTHONPATH": os.pathsep.join(folders), **variables}
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        env={name: str(value) for name, value in merged.items() if value is not None},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def finish(process, seconds=600):
    """Its standard output, once it has exited with status 0."""
    try:
        output, errors = process.communicate(timeout=seconds)
    except BaseException:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # with any workers that it started
        process.communicate()
        raise
    assert process.returncode == 0, f"exit status {process.returncode}\n{output}\n{errors}"
    return output.strip()


def run(*arguments, **settings):
    return finish(start(*arguments, **settings))


def python(script, **settings):
    return run("-c", textwrap.dedent(script), **settings)
