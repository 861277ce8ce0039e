#!/usr/bin/env python3
"""Times rendez against itself: liveness against plain exploration, many claims against one, small runs, simulation."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from timing import HERE, MODELS, timed

INCONCLUSIVE = 3


def medians(commands: list[list[str]], runs: int, folder: str) -> list[float]:
    rounds = [[timed(command, folder)[1].seconds for command in commands] for _ in range(runs)]
    return [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    alone = ["--threads", "1", "--reduce", "none"]
    with tempfile.TemporaryDirectory() as folder:
        pipeline = [*MODELS["pipeline"].arguments("pipeline"), *alone]
        explore, verify = medians([[args.binary, job, *pipeline] for job in ("explore", "verify")], args.runs, folder)
        print(f"liveness: explore {explore:.2f} s, verify {verify:.2f} s, {verify / explore:.1f} times as long")

        ten = [args.binary, "verify", str(HERE / "ten_claims.scn"), *alone]
        names = ["bounded", "ordered", "Conserves", "drains", "moves[1]", "moves[2]", "moves[3]", "moves[4]"]
        together, *apart = medians([ten, *([*ten, "--claim", name] for name in [*names, "clears", "home"])], 1, folder)
        print(f"sharing: ten claims together {together:.2f} s, one by one {sum(apart):.2f} s")

        small = [args.binary, "verify", str(HERE.parent / "tests/conformance/abp.scn"), "--scenario", "hasty"]
        print(f"a small model, from source to verdict: {medians([small], 21, folder)[0] * 1000:.0f} ms")

        for name, model in MODELS.items():
            simulate = [args.binary, "simulate", *model.arguments(name), "--seed", "1", "--runs", "300", "--json"]
            output, cost = timed(simulate, folder, INCONCLUSIVE)
            steps = json.loads(output)["runs"][0]["steps"]
            rate, mebibytes = steps / cost.seconds / 1e6, cost.peak_bytes / 2**20
            print(f"simulate {name:13} {rate:5.1f} million steps/s, {mebibytes:.0f} MiB")


if __name__ == "__main__":
    main()
