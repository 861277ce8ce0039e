"""Times `rendez explore` beside SPIN or Rumur on the same state graphs.

The peers get their best settings: a table and a stack of the right size, no traces, and Promela flattened to one
process. Their compile time is left out; that of rendez is counted.
"""

import re
import shlex
import subprocess
from collections.abc import Callable

from timing import FIGURE8, HARD, HERE, USUAL, Bench, Model, mean, median

RUMUR = "-q --symmetry-reduction off --deadlock-detection off --counterexample-trace off --scalarset-schedules off"

# The commands that build a peer's verifier for a model, and then the one that runs it.
Recipe = Callable[[Model], list[list[str]]]


def spin_recipe(model: Model) -> list[list[str]]:
    return [
        ["spin", "-a", str(HERE / model.name / "model.pml")],
        shlex.split("gcc -O2 -w -DNOREDUCE -DSAFETY -DNOFAIR -DNOBOUNDCHECK -DMEMLIM=16000 -o peer pan.c"),
        ["./peer", "-E", "-n", *model.pan_flags.split()],
    ]


def rumur_recipe(model: Model) -> list[list[str]]:
    options = f"{RUMUR} --set-capacity 200000000 --threads 2 -o peer.c"
    return [
        ["rumur", *options.split(), str(HERE / model.name / "model.m")],
        shlex.split("gcc -std=c11 -O3 -march=native -mcx16 -o peer peer.c -lpthread"),
        ["./peer"],
    ]


def duel(bench: Bench, model: Model, peer: str, recipe: Recipe, threads: int) -> tuple[float, float]:
    """How many times as fast rendez is, and what share of the peer's memory it takes."""
    *steps, run_peer = recipe(model)
    for step in steps:
        subprocess.run(step, cwd=bench.folder, check=True, capture_output=True)
    explore = bench.rendez("explore", *model.arguments(), threads=threads, reduce=model.reduce)
    # The peer is slow enough to average out the noise by itself, so it runs once, amid the runs of rendez.
    before = [bench.timed(explore) for _ in range(bench.runs // 2)]
    theirs = bench.timed(run_peer)
    ours = median(before + [bench.timed(explore) for _ in range(bench.runs - len(before))])
    counts = [ours.count(), int(re.findall(r"(\d+) states, (?:stored|\d+ rules)", theirs.output)[-1])]
    if counts != [model.states] * 2:
        raise SystemExit(f"{model.name} has {model.states} states, but rendez and {peer} found {counts}")
    speed, size = theirs.seconds / ours.seconds, ours.peak_bytes / theirs.peak_bytes
    columns = [
        f"{tool} {cost.seconds:6.2f} s {cost.peak_bytes / model.states:4.0f} B/state"
        for tool, cost in (("rendez", ours), (peer, theirs))
    ]
    print(f"{model.name:13} {'   '.join(columns)}   speed {speed:5.1f}, memory {size:.2f}")
    return speed, size


def compare(bench: Bench, peer: str, recipe: Recipe, threads: int) -> None:
    if usual := [duel(bench, model, peer, recipe, threads) for model in bench.chosen(USUAL)]:
        print(f"speed: {mean([speed for speed, _ in usual])}")
        print(f"memory: {mean([size for _, size in usual])}")
    for model in bench.chosen(HARD):
        duel(bench, model, peer, recipe, threads)


def spin(bench: Bench) -> None:
    """against SPIN, one thread each"""
    compare(bench, "SPIN", spin_recipe, threads=1)
    for model in bench.chosen({FIGURE8.name: FIGURE8}):
        duel(bench, model, "SPIN", spin_recipe, threads=1)


def rumur(bench: Bench) -> None:
    """against Rumur, two threads each"""
    compare(bench, "Rumur", rumur_recipe, threads=2)
