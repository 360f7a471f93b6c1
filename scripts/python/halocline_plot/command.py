"""The command line."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import NoReturn

import matplotlib

from .map_figures import difference_figure, run_figure, snapshot_figure
from .messages import refuse

DEFAULT_PICTURE = Path("halocline.png")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        refuse(f"{message}; see --help")


def parse_arguments() -> argparse.Namespace:
    parser = Parser(
        prog="halocline-plot",
        description="Draw a halocline snapshot, a run's folder, or the difference between two "
        "results.",
        epilog="example: halocline-plot out -o ocean.png",
    )
    parser.add_argument(
        "path",
        metavar="PATH",
        type=Path,
        help="a snapshot, or a run's folder for its first and last maps and its diagnostics",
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
    # Names, units and paths are the user's text, and may hold dollar signs.
    matplotlib.rcParams.update(
        {
            "text.parse_math": False,
            "text.usetex": False,
            "axes.formatter.use_mathtext": False,
            "svg.fonttype": "none",
        }
    )
    try:
        if arguments.minus:
            figure = difference_figure(arguments.path, arguments.minus)
        elif arguments.path.is_dir():
            figure = run_figure(arguments.path)
        else:
            figure = snapshot_figure(arguments.path)
        figure.savefig(arguments.output, dpi=150, bbox_inches="tight")
    except OSError as error:
        refuse(f"{error.filename or arguments.output}: {error.strerror or error}")
    print(f"Wrote {arguments.output}")
