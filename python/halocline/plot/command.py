"""The command line."""

from __future__ import annotations

import argparse
import os
import re
from pathlib import Path
from typing import NoReturn

import matplotlib

from .._errors import Error
from .._folders import SNAPSHOT_NAMES, note_on_later_snapshots
from .animation import animate
from .messages import notify, printable, refuse
from .pictures import figure_of, pair_figure
from .results import LEVEL, TIME, Choice

STILLS = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
ANIMATIONS = (".gif", ".mp4")
ATTEMPTS = 5
# Names, units and paths are the user's text, and may hold dollar signs.
PLAIN_TEXT = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "svg.fonttype": "none",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        refuse(f"{message}; see --help")


def named_index(text: str) -> tuple[str, int]:
    name, _, index = text.rpartition("=")
    if not (name and re.fullmatch(r"-?[0-9]+", index)):
        raise argparse.ArgumentTypeError(f"expected DIMENSION=N, not '{text}'")
    return name, int(index)


def add_map_options(parser: Parser) -> None:
    for name in ("time", "level"):
        parser.add_argument(
            f"--{name}",
            metavar="N",
            type=int,
            help=f"the {name} of a result to draw, counted from 0; -1 is the last (default: 0)",
        )
    parser.add_argument(
        "--index",
        metavar="DIMENSION=N",
        type=named_index,
        action="append",
        default=[],
        help="the same along any dimension, such as member=3; may be repeated",
    )


def make_parser() -> Parser:
    parser = Parser(
        prog="halocline-plot",
        description="Draw a halocline snapshot, a run's folder or series, the difference between "
        "two results, an animation of a run, what 'halocline smooth' or 'fill' made of a file, or "
        "the timings of 'halocline compare'.",
        epilog="examples: halocline-plot out -o ocean.png; halocline-plot doubled --minus control; "
        "halocline-plot out --variable albedo -o ice.gif; halocline-plot sst.nc smooth.nc --time 6",
    )
    parser.add_argument(
        "path",
        metavar="PATH",
        type=Path,
        help="a snapshot; a run's folder, for its first and last maps and its diagnostics, or "
        "with the energy balance its last whole year, zonal means and seasonal cycle; a run's "
        "series.csv; or compare.json, transfers.json, the .csv beside either, or their folder. "
        "Of a folder that holds several of these, the first in this list is drawn. A result of "
        "smooth or fill is drawn beside the input that its history names",
    )
    parser.add_argument(
        "result",
        metavar="RESULT",
        type=Path,
        nargs="?",
        help="a result of smooth or fill, whose input is then PATH",
    )
    parser.add_argument(
        "--minus",
        metavar="PATH",
        type=Path,
        help="draw the first PATH minus this one; a folder stands for its last whole year of the "
        "energy balance, or else for its last snapshot",
    )
    parser.add_argument(
        "--variable",
        metavar="NAME",
        help="draw another variable of the snapshots: deep, or one of output.fields, such as "
        "albedo or flux_y; or a variable of a result, or U,V for a vector",
    )
    add_map_options(parser)
    parser.add_argument(
        "--animate",
        action="store_true",
        help="show a run's snapshots in turn, on one colour scale; a .gif or .mp4 implies this",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="PICTURE",
        type=Path,
        help="a .png, .pdf, .svg or .jpg file; or a .gif, or with ffmpeg an .mp4 (default: "
        "halocline.png or halocline.gif in the working directory)",
    )
    return parser


def parse_arguments() -> argparse.Namespace:
    arguments = make_parser().parse_intermixed_args()
    default = Path("halocline.gif" if arguments.animate else "halocline.png")
    output = arguments.output = arguments.output or default
    suffix = output.suffix.lower()
    if arguments.animate and suffix not in ANIMATIONS:
        refuse(f"{output}: an animation's name must end in .gif or .mp4")
    if suffix not in STILLS + ANIMATIONS:
        refuse(f"{output}: the picture's name must end in .png, .pdf, .svg, .jpg, .gif or .mp4")
    arguments.animate = suffix in ANIMATIONS
    if arguments.animate and arguments.minus:
        refuse("an animation is of one run, so it does not go with --minus")
    if arguments.result and (arguments.minus or arguments.animate):
        refuse("an input and its result go with neither --minus nor an animation")
    chosen = [(TIME, arguments.time), (LEVEL, arguments.level), *arguments.index]
    arguments.at = {name: index for name, index in chosen if index is not None}
    if arguments.animate and arguments.at:
        refuse("an animation is of a run, so it does not go with --time, --level or --index")
    return arguments


def draw(arguments: argparse.Namespace) -> None:
    if arguments.animate:
        animate(arguments.path, arguments.variable, arguments.output)
        return
    if arguments.result:
        choice = Choice(arguments.variable, arguments.at)
        figure = pair_figure(arguments.path, arguments.result, choice)
    else:
        figure = figure_of(arguments.path, arguments.minus, arguments.variable, arguments.at)
    figure.savefig(arguments.output, dpi=150, bbox_inches="tight")


def draw_despite_removals(arguments: argparse.Namespace) -> None:
    """With output.keep, a run that is under way removes snapshots while they are being read."""
    folders = [path for path in (arguments.path, arguments.minus) if path and path.is_dir()]
    for _ in range(ATTEMPTS):
        listed = [path for folder in folders for path in folder.glob(SNAPSHOT_NAMES)]
        try:
            draw(arguments)
        except Error:
            if all(map(os.path.lexists, listed)):
                raise
        else:
            return
    refuse("the run removes its snapshots faster than they can be drawn; see output.keep")


def main() -> None:
    arguments = parse_arguments()
    matplotlib.rcParams.update(PLAIN_TEXT)
    try:
        for path in dict.fromkeys((arguments.path, arguments.minus)):
            if path and path.is_dir() and (note := note_on_later_snapshots(path)):
                notify(note)
        draw_despite_removals(arguments)
    except Error as error:
        refuse(str(error))
    except OSError as error:
        refuse(f"{error.filename or arguments.output}: {error.strerror or error}")
    print(printable(f"Wrote {arguments.output}"))
