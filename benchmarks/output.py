"""The measured lines as Markdown, with the machine that they were measured on."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from benchmarks.peers import r
from benchmarks.row import Line, Settings

_HEADINGS = ("Row", "Work", "featsweep", "Compared with", "Its figure", "featsweep ÷ it", "Notes")
_LIBRARIES = ("featsweep", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels", "mlxtend")


def markdown(results: Sequence[tuple[str, Line]], settings: Settings) -> str:
    cells = [_HEADINGS, ("---", "---", "--:", "---", "--:", "--:", "---")]
    cells += [
        (f"`{name}`", at.work, at.ours, at.peer, at.theirs, at.ratio, _notes(at))
        for name, at in results
    ]
    table = [f"| {' | '.join(map(_one_cell, line))} |" for line in cells]
    clock = "CPU time" if settings.cpu_time else "Wall time"
    shrunk = f" Shrunk by {settings.shrink}." if settings.shrink > 1 else ""
    lines = [*table, "", f"{clock} on {_hardware()}.{shrunk}", f"{_versions()}."]
    if missed := [f"{name} ({at.target})" for name, at in results if at.met is False]:
        lines += ["", f"Outside their limits: {', '.join(missed)}."]
    return "\n".join(lines)


def _notes(line: Line) -> str:
    return verdict(line) if line.fault else line.note


def verdict(line: Line) -> str:
    if line.fault:
        return f"**FAILED**: {line.fault}"
    outcome = {True: "met", False: "**missed**", None: ""}[line.met]
    return "; ".join(filter(None, [outcome, line.note]))


def _one_cell(text: str) -> str:
    return " ".join(text.replace("|", "\\|").split())


def _hardware() -> str:
    described = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", described.read_text()) if described.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return (
        f"{model[1] if model else platform.processor()}, {os.cpu_count()} cores, "
        f"{memory / 1e9:.0f} GB, {platform.system()} {platform.machine()}"
    )


def _versions() -> str:
    import hydra
    import xgboost
    from threadpoolctl import threadpool_info

    blas = {
        f"{pool['internal_api']} {pool['version']}"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    return ", ".join(
        [
            f"Python {platform.python_version()}",
            *(f"{name} {version(name)}" for name in _LIBRARIES),
            f"xgboost {xgboost.__version__}",
            f"Hydra {hydra.__version__}",
            *sorted(blas),
            r.versions(),
        ]
    )
