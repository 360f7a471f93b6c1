"""Draws a run's snapshots as frames, on one colour scale, holding one at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from .._folders import stamps_in
from .._stamps import Stamp, without_overlaps
from .colour_scales import Scale, common_scale
from .map_figures import new_figure, panel_height
from .maps import draw_map, update_map
from .messages import refuse
from .movie_files import Frame, find_ffmpeg, write_gif, write_mp4
from .profiles import draw_profile, follow_scale, update_profile
from .snapshots import Snapshot, read_snapshot, require_alike

DPI = 120
MARGIN = 0.12  # inches


def stamps_to_animate(folder: Path) -> list[Stamp]:
    if not folder.exists():
        refuse(f"{folder}: no such file or folder")
    if not folder.is_dir():
        refuse(f"{folder}: an animation needs a run's folder")
    stamps = without_overlaps(stamps_in(folder))
    if stamps[-1].steady:
        refuse(f"{folder}: a steady state has no time to animate; draw it as a .png")
    if len(stamps) < 2:
        refuse(f"{folder}: an animation needs at least two snapshots; see output.every")
    return stamps


def snapshots_of(stamps: Sequence[Stamp], variable: str | None) -> Iterator[Snapshot]:
    last = read_snapshot(stamps[-1].path, variable)
    for stamp in stamps[:-1]:
        snapshot = read_snapshot(stamp.path, variable)
        require_alike(snapshot, last)
        yield snapshot
    yield last


def figures_of(stamps: Sequence[Stamp], variable: str | None, scale: Scale) -> Iterator[Figure]:
    """One figure, which shows each snapshot in turn."""
    first = read_snapshot(stamps[0].path, variable)
    figure = new_figure(1, panel_height(first), f"{first.stamp.path.parent}: {first.variable}")
    figure.set_dpi(DPI)
    figure.get_layout_engine().set(w_pad=MARGIN, h_pad=MARGIN)
    axes = figure.add_subplot()
    if first.is_line:
        draw_profile(axes, first, first.label)
        follow_scale(axes, scale)
    else:
        draw_map(axes, first, scale, first.variable)
    update = update_profile if first.is_line else update_map
    # The layout is made once, so that the map stays still.
    FigureCanvasAgg(figure).draw()
    figure.set_layout_engine("none")
    yield figure
    for stamp in stamps[1:]:
        update(axes, read_snapshot(stamp.path, variable))
        yield figure


def frame_of(figure: Figure) -> Frame:
    figure.canvas.draw()
    return np.array(figure.canvas.buffer_rgba())[:, :, :3]


def animate(folder: Path, variable: str | None, output: Path) -> None:
    ffmpeg = find_ffmpeg(output) if output.suffix.lower() == ".mp4" else None
    stamps = stamps_to_animate(folder)
    scale = common_scale(snapshots_of(stamps, variable))
    frames = map(frame_of, figures_of(stamps, variable, scale))
    if ffmpeg:
        write_mp4(output, frames, ffmpeg)
    else:
        write_gif(output, frames, scale.colours)
