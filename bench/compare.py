#!/usr/bin/env python3
"""Times `rendez explore` beside SPIN or Rumur on the same state graphs.

Needs Debian's spin, rumur, gcc and time. The peers get their best settings: a table and a stack of the right
size, no traces, and Promela flattened to one process. Their compile time is left out; that of rendez is counted.
"""

import argparse
import json
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import HERE, MODELS, Cost, timed

RUMUR = "-q --symmetry-reduction off --deadlock-detection off --counterexample-trace off --scalarset-schedules off"

# A command, and what reads the number of states from its output.
Contender = tuple[list[str], Callable[[str], int]]


def build_peer(peer: str, name: str, threads: int, folder: str) -> Contender:
    if peer == "spin":
        steps = [
            ["spin", "-a", str(HERE / name / "model.pml")],
            shlex.split("gcc -O2 -w -DNOREDUCE -DSAFETY -DNOFAIR -DNOBOUNDCHECK -DMEMLIM=16000 -o peer pan.c"),
        ]
        command = ["./peer", "-E", "-n", *MODELS[name].pan_flags.split()]
    else:
        options = f"{RUMUR} --set-capacity 200000000 --threads {threads} -o peer.c"
        steps = [
            ["rumur", *options.split(), str(HERE / name / "model.m")],
            shlex.split("gcc -std=c11 -O3 -march=native -mcx16 -o peer peer.c -lpthread"),
        ]
        command = ["./peer"]
    for step in steps:
        subprocess.run(step, cwd=folder, check=True, capture_output=True)
    return command, lambda out: int(re.findall(r"(\d+) states, (?:stored|\d+ rules)", out)[-1])


def measure(contenders: list[Contender], states: int, runs: int, folder: str) -> list[Cost]:
    """The median cost of each. They take turns, so that a slow spell of the machine hits all."""
    costs: list[list[Cost]] = [[] for _ in contenders]
    for _ in range(runs):
        for (command, count), own in zip(contenders, costs, strict=True):
            output, cost = timed(command, folder)
            if count(output) != states:
                sys.exit(f"{command[0]} found {count(output)} states, not {states}")
            own.append(cost)
    return [Cost(*map(statistics.median, zip(*own, strict=True))) for own in costs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: Path(path).resolve())
    parser.add_argument("models", nargs="*", default=list(MODELS))
    parser.add_argument("--peer", choices=["spin", "rumur"], default="spin")
    parser.add_argument("--threads", type=int, default=1, help="for rendez and Rumur; SPIN's exact search has one")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    speeds, sizes = [], []
    for name in args.models:
        states = MODELS[name].states
        explore = [str(args.binary), "explore", *MODELS[name].arguments(name), "--threads", str(args.threads)]
        rendez: Contender = ([*explore, "--reduce", "none", "--json"], lambda out: json.loads(out)["runs"][0]["states"])
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = measure(
                [rendez, build_peer(args.peer, name, args.threads, folder)], states, args.runs, folder
            )
        speeds.append(theirs.seconds / ours.seconds)
        sizes.append(ours.peak_bytes / theirs.peak_bytes)
        columns = [
            f"{tool} {cost.seconds:6.2f} s {cost.peak_bytes / states:4.0f} B/state"
            for tool, cost in (("rendez", ours), (args.peer, theirs))
        ]
        print(f"{name:13} {'   '.join(columns)}   {speeds[-1]:5.1f}x", flush=True)
    speed, size = statistics.geometric_mean(speeds), statistics.geometric_mean(sizes)
    print(f"speed {speed:.1f}x mean, {min(speeds):.1f}x least; memory {size:.2f} of {args.peer}'s")


if __name__ == "__main__":
    main()
