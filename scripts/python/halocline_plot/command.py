"""The command line."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import NoReturn

import matplotlib

from .messages import refuse
from .pictures import figure_of

DEFAULT_PICTURE = Path("halocline.png")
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


def parse_arguments() -> argparse.Namespace:
    parser = Parser(
        prog="halocline-plot",
        description="Draw a halocline snapshot, a run's folder, the difference between two "
        "results, or the timings of 'halocline compare'.",
        epilog="example: halocline-plot out -o ocean.png",
    )
    parser.add_argument(
        "path",
        metavar="PATH",
        type=Path,
        help="a snapshot; a run's folder, for its first and last maps and its diagnostics; or "
        "compare.json, transfers.json, the .csv beside either, or their folder. Of a folder that "
        "holds several of these, the first in this list is drawn",
    )
    parser.add_argument(
        "--minus",
        metavar="PATH",
        type=Path,
        help="draw the first PATH minus this one; a folder stands for its last snapshot",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="PICTURE",
        type=Path,
        default=DEFAULT_PICTURE,
        help="a .png, .pdf, .svg or .jpg file (default: %(default)s in the working directory)",
    )
    arguments = parser.parse_args()
    if arguments.output.suffix.lower() not in (".png", ".pdf", ".svg", ".jpg", ".jpeg"):
        refuse(f"{arguments.output}: the picture's name must end in .png, .pdf, .svg or .jpg")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    matplotlib.rcParams.update(PLAIN_TEXT)
    try:
        figure = figure_of(arguments.path, arguments.minus)
        figure.savefig(arguments.output, dpi=150, bbox_inches="tight")
    except OSError as error:
        refuse(f"{error.filename or arguments.output}: {error.strerror or error}")
    print(f"Wrote {arguments.output}")
