"""Draws a result of `halocline smooth` or `fill` beside its input, with what has changed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure, SubFigure

from .arrows import draw_arrows, turns_of
from .colour_scales import Scale, centred_scale, linear_scale
from .coordinates import Values
from .graticule import mark_axes
from .maps import add_colour_bar, draw_image, map_ratio
from .messages import notify, printable, refuse
from .page import MUTED, block, new_page, titled
from .provenance import Provenance, provenance_of
from .rasters import Raster, raster_of
from .results import Choice, Field, read_input, read_result
from .units import counted, shown_units, with_units

WIDE = 0.8  # Maps with less height to their width than this take two rows.
MOST_NAMES = 12


@dataclass(frozen=True)
class Panel:
    title: str
    parts: Sequence[Values]  # one, or a vector's two
    scale: Scale
    quantity: str


def shade_of(parts: Sequence[Values]) -> Values:
    """What the colours show: a value, or a vector's speed."""
    return parts[0] if len(parts) == 1 else np.asarray(np.hypot(*parts))


def finite(*maps: Values) -> Values:
    return np.concatenate([each[np.isfinite(each)] for each in maps])


def speed_scale(speeds: Values, colours: str) -> Scale:
    """A few narrow jets go off the scale rather than bleach all else."""
    fastest, usual = float(speeds.max()), float(np.quantile(speeds, 0.995))
    if fastest / 100 < usual < fastest / 1.5:
        return Scale(Normalize(0, usual), colours, "max")
    return Scale(Normalize(0, fastest or 1), colours)


def change_of(before: Panel, after: Panel, units: str) -> tuple[Panel, str]:
    """The third panel, and a line about it. Filling changes no value, so it shows the new cells."""
    old, new = np.isfinite(shade_of(before.parts)), np.isfinite(shade_of(after.parts))
    parts = [ours - theirs for ours, theirs in zip(after.parts, before.parts)]
    sizes, added = finite(shade_of(parts)), new & ~old
    if not sizes.any() and added.any():
        parts = [np.where(added, part, np.nan) for part in after.parts]
        line = f"{counted(int(added.sum()), 'cell')} filled; no other has changed."
        return Panel("the filled cells", parts, after.scale, after.quantity), line
    if not sizes.size:
        refuse("the two files have no cell in use in common")
    scale = centred_scale(sizes) if len(parts) == 1 else speed_scale(sizes, "RdPu")
    quantity = "difference" if len(parts) == 1 else "size of the difference"
    largest = f"{np.abs(sizes).max():.4g} {shown_units(units)}".strip()
    panel = Panel(f"{after.title} minus {before.title}", parts, scale, quantity)
    return panel, f"The largest difference is {largest}."


def panels_of(field: Field, maps: dict[str, Sequence[Values]]) -> list[Panel]:
    """On one scale."""
    values = finite(*map(shade_of, maps.values()))
    is_vector = len(field.parts) == 2
    scale = speed_scale(values, "YlGnBu") if is_vector else linear_scale("", values)
    quantity = "speed" if is_vector else field.names[0]
    return [Panel(title, parts, scale, quantity) for title, parts in maps.items()]


def heights_for(count: int, ratio: float) -> list[float]:
    """Of the rows of maps, in inches."""
    if count == 1:
        return [min(8.5 * ratio, 6) + 0.8]
    return [4.4 * ratio + 0.8] * 2 if ratio < WIDE else [2.7 * ratio + 0.9]


def places_for(areas: Sequence[SubFigure], count: int) -> list[Axes]:
    """In two rows, the third map is as large as the others, and under their middle."""
    if len(areas) == 1:
        return list(areas[0].subplots(1, count, squeeze=False)[0])
    return [*areas[0].subplots(1, 2), areas[1].subplots()]


def draw_panels(
    places: Sequence[Axes], panels: Sequence[Panel], field: Field, raster: Raster
) -> None:
    is_vector = len(field.parts) == 2
    turns = turns_of(field.cells, raster, field.standard_name) if is_vector else 0.0
    for axes, panel in zip(places, panels):
        image = draw_image(axes, raster, raster.image(shade_of(panel.parts)), panel.scale)
        mark_axes(axes, raster)
        axes.set_title(printable(panel.title), loc="left", fontsize=10)
        axes.tick_params(labelsize=8.5)
        if axes is not places[0]:
            axes.set_ylabel("")
        if axes is not places[0] or len(panels) == 1:  # The input shares the result's bar.
            label = printable(with_units(panel.quantity, field.units))
            add_colour_bar(axes, image, panel.scale, label)
        if is_vector:
            alike = [shade_of(each.parts) for each in panels if each.scale is panel.scale]
            draw_arrows(axes, raster, panel.parts, turns, finite(*alike))


def key_of(field: Field) -> str:
    sentences = ["Grey is missing, or off the grid."]
    if len(field.parts) == 2:
        sentences.append("Arrows grow with speed, but the fastest tenth are all of one length.")
    if field.parts[0].shape[::-1] != field.size:
        sentences.append("Maps and figures are sampled from {} x {} cells.".format(*field.size))
    if field.others:
        names = " ".join(field.others[:MOST_NAMES]) + " ..." * (len(field.others) > MOST_NAMES)
        sentences.append(f"--variable also draws: {names}")
    return " ".join(sentences)


def input_of(made: Provenance) -> tuple[Path | None, list[str]]:
    """Or else a caveat."""
    if source := made.find_input():
        return source, []
    advice = f"to draw it too, give its place: halocline-plot INPUT {made.result}"
    return None, [f"the input, {made.readings[0][0]}, was not found; {advice}"]


def result_figure(path: Path, source: Path | None, choice: Choice) -> Figure:
    """Without a `source`, the input is sought where the history says."""
    made = provenance_of(path)
    field = read_result(path, made, choice)
    source, caveats = input_of(made) if made and not source else (source, [])
    maps: dict[str, Sequence[Values]] = {}
    if source:
        maps["input" if made else "first"] = read_input(source, field)
    maps[made.outcome if made else "second"] = field.parts
    used = np.any([np.isfinite(shade_of(parts)) for parts in maps.values()], axis=0)
    if not used.any():
        refuse(f"{path}: no finite value to draw" + "".join(f", at {at}" for at in field.places))
    raster, panels = raster_of(field.cells, used), panels_of(field, maps)

    about = [field.long_name] * bool(field.long_name and len(field.parts) == 1) + field.places
    lines = [", ".join(about)] * bool(about)
    if source:
        change, line = change_of(panels[0], panels[1], field.units)
        panels.append(change)
        lines.append(f"From {source}. {line}")
    for caveat in caveats:
        notify(caveat)
    title = f"{path}: {', '.join(field.names)}" + (f" {made.summary}" if made else "")
    figure, areas = new_page(
        titled(title, lines, caveats),
        heights_for(len(panels), map_ratio(raster)),
        block([key_of(field)], MUTED, 8.5),
    )
    draw_panels(places_for(areas, len(panels)), panels, field, raster)
    return figure
