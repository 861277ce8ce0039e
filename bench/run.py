#!/usr/bin/env -S python3 -u
"""Measures rendez against SPIN, Rumur, TChecker and itself. Needs Debian's spin, rumur, gcc and time."""

import argparse
import tempfile
from pathlib import Path

import builds
import engines
import peers
import ratios
import zones
from timing import FIGURE8, HARD, SCENARIOS, USUAL, Bench

PARTS = {
    part.__name__: part
    for part in (
        peers.spin,
        peers.rumur,
        ratios.threads,
        ratios.temporal,
        ratios.sweep,
        ratios.safety,
        ratios.scaling,
        ratios.amp,
        ratios.reductions,
        ratios.liveness,
        ratios.sharing,
        ratios.small,
        ratios.simulation,
        ratios.members,
        zones.tchecker,
        zones.constants,
        engines.choice,
        engines.diagrams,
    )
}


def absolute(path: str) -> str:
    return str(Path(path).resolve())


def main() -> None:
    listing = "\n".join(f"  {name:11} {part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"parts:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary", type=absolute)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART", help="default: all")
    models = [*USUAL, *HARD, FIGURE8.name, *engines.STUDIES]
    parser.add_argument("--models", nargs="+", choices=models, default=[], help="in parts that have several")
    parser.add_argument("--runs", type=int, default=3, help="each figure of rendez is the median of so many")
    parser.add_argument("--against", type=absolute, metavar="BINARY", help="compare with another build instead")
    parser.add_argument(
        "--scenarios", type=absolute, default=SCENARIOS, metavar="FOLDER", help="studies that the other build can read"
    )
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    with tempfile.TemporaryDirectory() as folder:
        if args.against:
            builds.against(Bench(args.binary, args.runs, folder, args.models), args.against, Path(args.scenarios))
            return
        for name in args.parts:
            print(f"\n{name}: {PARTS[name].__doc__}")
            PARTS[name](Bench(args.binary, args.runs, folder, args.models))


if __name__ == "__main__":
    main()
