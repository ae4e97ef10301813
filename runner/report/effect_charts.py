"""The forest plot of ratios, and the curves of splines and interactions."""

from itertools import cycle

import numpy as np
from matplotlib.ticker import AutoLocator, LogLocator, NullLocator

from ..store.coefficient_schema import CoefficientTable, Effect
from ..store.schema import RunResult
from . import drawing
from .drawing import ACCENT, HALF, INK, MOST_ROWS, PALETTE, finish, panel
from .labels import capital
from .lettering import shorten
from .numbers import ratio_with_span
from .page import Chart

# The axis ends at this ratio and its inverse, so that one vague estimate leaves the rest legible.
_FURTHEST = 1000.0


def effect_charts(result: RunResult) -> list[Chart]:
    target = result.data.target if result.data else "the target"
    if result.data and (follow_up := result.data.follow_up):
        target = "risk score" if follow_up.horizon is None else f"risk by {follow_up.horizon:g}"
    charts = [_chart(effect, f"effect_{at}", target) for at, effect in enumerate(result.effects, 1)]
    forest = _forest(result.coefficients) if result.coefficients else None
    return [forest, *charts] if forest else charts


@drawing.at_two_widths
def _forest(width: float, table: CoefficientTable) -> Chart | None:
    every = [row for row in table.rows if row.term != "(intercept)" and row.ratio]
    if not (rows := every[:MOST_ROWS]):
        return None
    names = [row.term if row.label is None else f"{row.label}: {row.term}" for row in rows]
    texts = [ratio_with_span(row) for row in rows]
    axes = drawing.named_rows(width, names, texts, row=0.26)
    figures = np.array(
        [[each.ratio_low, each.ratio, each.ratio_high] for each in rows], dtype=float
    )
    low, value, high = figures.clip(1 / _FURTHEST, _FURTHEST).T
    places = np.arange(len(rows))
    axes.hlines(places, low, high, color=ACCENT, lw=1.5)
    axes.plot(np.where(value == figures[:, 1], value, np.nan), places, "s", color=ACCENT)
    for marker, end, beyond in (("<", low, figures[:, 0] < low), (">", high, figures[:, 2] > high)):
        axes.plot(end[beyond], places[beyond], marker, color=ACCENT, ms=4)
    axes.axvline(1, color=INK, lw=0.8, ls="--")
    axes.set_xscale("log")
    decades = np.ptp(np.log10(axes.get_xlim()))
    room = drawing.inches(axes)[0] / 0.55
    steps = (1, 2, 5) if 3 * decades <= min(room, 9) else (1,)
    ticks = LogLocator(subs=steps) if decades > 1 else AutoLocator()
    axes.xaxis.set_major_locator(ticks)
    axes.xaxis.set_major_formatter("{x:.10g}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(f"{capital(table.ratio or 'ratio')} (log scale)")
    axes.grid(axis="x")
    caption = (
        f"{capital(table.ratio or 'ratio')}s with 95% intervals, for one unit of a term or against "
        "a baseline level, so their sizes depend on the units."
    )
    if len(rows) < len(every):
        caption += f" These are the first {len(rows)} of {len(every):,}."
    return finish(axes, "forest", caption)


def _chart(effect: Effect, name: str, target: str) -> Chart:
    axes = panel(HALF, 2.4, top=0.55 if effect.by else 0.25)
    by_level = isinstance(effect.x[0], str)
    x = range(len(effect.x)) if by_level else effect.x
    marker = "o" if by_level or len(x) < 10 else ""
    for (value, curve), colour in zip(effect.curves.items(), cycle(PALETTE)):
        axes.plot(
            x,
            np.array(curve, dtype=float),
            color=colour,
            marker=marker,
            label=f" {shorten(value, 12)}",
        )
    if by_level:
        axes.set_xticks(x, [shorten(str(each), 44 // len(x)) for each in effect.x])
    what = f"probability of “{effect.label}”" if effect.label else f"predicted {target}"
    axes.set(xlabel=shorten(effect.feature, 50), ylabel=shorten(what, 36))
    axes.grid(axis="y")
    if effect.by:
        axes.legend(
            title=shorten(effect.by, 40),
            ncols=len(effect.curves),
            loc="lower center",
            bbox_to_anchor=(0.45, 1),
            columnspacing=0.8,
            handlelength=1.2,
            handletextpad=0.2,
            borderaxespad=0,
        )
    along = effect.feature + (f", by {effect.by}" if effect.by else "")
    caption = f"The final model's {what} along {along}, with the other features at typical values."
    return finish(axes, name, caption)
