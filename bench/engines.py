"""Times each engine beside the choice that `auto` makes, and the diagram engine on sizes that only it can take."""

import json
import subprocess
import time

from peers import spin_recipe
from timing import FIGURE8, HARD, SCENARIOS, USUAL, Bench, claims, mean
from zones import in_scenarios, verify

STUDIES = ["amp", "aodv", "lunar", "raft", "stdlib", "tcp", "timed", "traffic", "wtp"]

# Runs with larger time constants than their studies have.
SCALED = {
    "WTP, times 3": "wtp/bearers.scn --scenario fresh_id -D Scale=3",
    "AMp, times 100": "amp/join.scn --scenario crash_during_join -D Scale=100",
}

# For each model: the size that diagrams get, and the claim.
LARGE = {"twopc": (30, "agreement"), "philosophers": (200, "no_deadlock")}


def seconds_within(bench: Bench, command: list[str], limit: float) -> tuple[float | None, bool]:
    """The time of one run, unless it takes longer than the limit, and whether it has decided every claim."""
    started = time.perf_counter()
    done = subprocess.run([*command, "--timeout", f"{round(1000 * limit)}ms"], cwd=bench.folder, capture_output=True)
    seconds = time.perf_counter() - started
    if done.returncode not in (0, 3):
        raise SystemExit(f"{' '.join(command)} exited with {done.returncode}")
    return (seconds if seconds < limit else None), done.returncode == 0


def choice(bench: Bench) -> None:
    """verify with each engine and with auto, one thread, one run each; an engine gets 1.25 times auto's time"""
    subjects = {model.name: model.arguments() for model in bench.chosen(USUAL | HARD | {FIGURE8.name: FIGURE8})}
    subjects |= {study: [str(SCENARIOS / study)] for study in STUDIES if not bench.only or study in bench.only}
    subjects |= {name: in_scenarios(line) for name, line in SCALED.items() if not bench.only}

    ratios = []
    for name, arguments in subjects.items():
        auto = bench.timed(verify(bench, "auto", *arguments)).seconds
        limit = 1.25 * auto + 0.2
        cells = []
        complete = []
        for engine in ("explicit", "zones", "diagrams"):
            seconds, is_complete = seconds_within(bench, verify(bench, engine, *arguments), limit)
            text = f"over {limit:.1f} s" if seconds is None else f"{seconds:.2f} s" + ("" if is_complete else " (part)")
            cells.append(f"{engine} {text:14}")
            complete += [seconds] if seconds is not None and is_complete else []
        ratios.append(auto / min(complete, default=limit))
        bound = "" if complete else "under "
        print(f"{name:15} {' '.join(cells)} auto {auto:5.2f} s: {bound}{ratios[-1]:.2f} times the best")
    print(mean(ratios))


def diagrams(bench: Bench) -> None:
    """verify without flags on far larger instances than SPIN explores"""
    for name, (size, claim) in LARGE.items():
        model = USUAL[name]
        *steps, run_spin = spin_recipe(model)
        for step in steps:
            subprocess.run(step, cwd=bench.folder, check=True, capture_output=True)
        theirs = bench.timed(run_spin)

        large = model._replace(constants=f"-D N={size}")
        (ours,) = bench.medians([bench.binary, "verify", *large.arguments(), *claims(claim), "--json"])
        run = json.loads(ours.output)["runs"][0]
        print(
            f"{name:13} rendez, N={size}: {run['states']:.2e} states in {run['engine']}, {ours.seconds:.2f} s"
            f"   SPIN, {model.constants}: {theirs.seconds:.2f} s"
        )
