"""Times rendez against itself."""

from collections.abc import Callable

from timing import HARD, HERE, SWEEP, USUAL, Bench, Model, claims, mean

INCONCLUSIVE = 3
AMP = HERE.parent / "scenarios/amp-large"


def by_model(bench: Bench, ratio: Callable[[Model], float]) -> None:
    if ratios := [ratio(model) for model in bench.chosen(USUAL)]:
        print(mean(ratios))


def threads(bench: Bench) -> None:
    """two threads against one"""

    def gain(model: Model) -> float:
        one, two = bench.medians(*(bench.rendez("explore", *model.arguments(), threads=n) for n in (1, 2)))
        ratio = one.seconds / two.seconds
        print(f"{model.name:13} one {one.seconds:5.2f} s, two {two.seconds:5.2f} s: {ratio:.2f} times as fast")
        return ratio

    by_model(bench, gain)
    for model in bench.chosen(HARD):
        gain(model)


def temporal(bench: Bench) -> None:
    """verify with liveness claims and with a measure, two threads against one"""
    subjects = {
        "AMp, five observers of cycles": [str(AMP / "churn.scn"), "--scenario", "everything_at_once"],
        "the pipeline, one formula": [*USUAL["pipeline"].arguments(), *claims("flows")],
        "ten claims of all kinds": [str(HERE / "ten_claims.scn")],
        "AMp, a measure": [str(AMP / "bounds.scn"), "-D", "Timeout=16"],
    }
    for name, arguments in subjects.items():
        one, two = bench.medians(*(bench.rendez("verify", *arguments, threads=n) for n in (1, 2)))
        print(f"{name:30} one {one.seconds:5.2f} s, two {two.seconds:5.2f} s: {one.seconds / two.seconds:.2f} times")


def sweep(bench: Bench) -> None:
    """LUNAR's sweep of 187 small runs, two threads against one"""
    one, two = bench.medians(*([bench.binary, "verify", str(SWEEP), "--threads", str(n), "--json"] for n in (1, 2)))
    print(f"one {one.seconds:.2f} s, two {two.seconds:.2f} s: {one.seconds / two.seconds:.2f} times as fast")


def safety(bench: Bench) -> None:
    """verify with an invariant and an observer against explore, one thread"""

    def burden(model: Model) -> float:
        explore, verify = bench.medians(
            bench.rendez("explore", *model.arguments()),
            bench.rendez("verify", *model.arguments(), *claims(*model.safety_claims.split())),
        )
        ratio = verify.seconds / explore.seconds
        print(
            f"{model.name:13} explore {explore.seconds:5.2f} s, verify {verify.seconds:5.2f} s: {ratio:.2f} times as"
            f" long, for {verify.count() / explore.count():.2f} times the states"
        )
        return ratio

    by_model(bench, burden)


def scaling(bench: Bench) -> None:
    """go-back-N from W = C = 5 to W = C = 6, one thread"""
    model = str(HERE / "gbn/model.scn")
    small, large = bench.medians(*(bench.rendez("explore", model, "-D", f"W={n}", "-D", f"C={n}") for n in (5, 6)))
    for cost in (small, large):
        print(f"{cost.count():11,} states {cost.seconds:6.2f} s {cost.peak_bytes / 2**20:6.0f} MiB")
    print(
        f"{large.count() / small.count():.1f} times the states: {large.seconds / small.seconds:.1f} times the time,"
        f" {large.peak_bytes / small.peak_bytes:.1f} times the memory"
    )


def amp(bench: Bench) -> None:
    """two large AMp scenarios, two threads, one run each"""
    for file, name in (("crash_during_join.scn", "one_omission"), ("transmission.scn", "four_stations_two_omissions")):
        cost = bench.timed(bench.rendez("explore", str(AMP / file), "--scenario", name, threads=2))
        rate, size = cost.count() / cost.seconds / 1e6, cost.peak_bytes / cost.count()
        print(f"{file:22} {cost.count():,} states in {cost.seconds:.2f} s: {rate:.2f} million/s, {size:.0f} B/state")


def reductions(bench: Bench) -> None:
    """states and time of a search for deadlocks under each reduction, one thread"""
    subjects = {name: USUAL[name].arguments() for name in ("pipeline", "twopc", "fischer")}
    subjects["amp"] = [str(AMP / "churn.scn"), "--scenario", "everything_at_once"]
    kinds = ["none", "dead", "por", "leap", "auto"]
    for name, arguments in subjects.items():
        if bench.only and name not in bench.only:
            continue
        costs = bench.medians(*(bench.rendez("verify", *arguments, *claims("no_deadlock"), reduce=k) for k in kinds))
        for kind, cost in zip(kinds, costs, strict=True):
            cut, time = costs[0].count() / cost.count(), cost.seconds / costs[0].seconds
            print(
                f"{name:9} {kind:5} {cost.count():10,} states {cost.seconds:6.2f} s:"
                f" {cut:8.1f} times fewer, {time:.2f} times as long"
            )


def liveness(bench: Bench) -> None:
    """verify with the pipeline's liveness claim against explore, one thread"""
    pipeline = USUAL["pipeline"].arguments()
    explore, verify = bench.medians(
        bench.rendez("explore", *pipeline), bench.rendez("verify", *pipeline, *claims("no_deadlock", "flows"))
    )
    ratio = verify.seconds / explore.seconds
    print(f"explore {explore.seconds:.2f} s, verify {verify.seconds:.2f} s: {ratio:.1f} times as long")


def sharing(bench: Bench) -> None:
    """ten claims together against one by one, one thread"""
    ten = bench.rendez("verify", str(HERE / "ten_claims.scn"))
    names = ["bounded", "ordered", "Conserves", "drains", *(f"moves[{i}]" for i in range(1, 5)), "clears", "home"]
    together, *apart = bench.medians(ten, *([*ten, *claims(name)] for name in names))
    print(f"together {together.seconds:.2f} s, one by one {sum(cost.seconds for cost in apart):.2f} s")


def small(bench: Bench) -> None:
    """a small model from source to verdict, median of 21"""
    command = [bench.binary, "verify", str(HERE.parent / "tests/conformance/abp.scn"), "--scenario", "hasty"]
    [cost] = bench._replace(runs=21).medians(command)
    print(f"{cost.seconds * 1000:.0f} ms")


def simulation(bench: Bench) -> None:
    """300 random runs of each model, with its claims"""
    for model in bench.chosen(USUAL):
        command = [bench.binary, "simulate", *model.arguments(), "--seed", "1", "--runs", "300", "--json"]
        cost = bench.timed(command, INCONCLUSIVE)
        rate = cost.count("steps") / cost.seconds / 1e6
        print(f"{model.name:13} {rate:5.1f} million steps/s, {cost.peak_bytes / 2**20:.0f} MiB")


def members(bench: Bench) -> None:
    """simulating Raft on Datagrams, which goes through the members of a bag, against the same on a list"""
    command = [bench.binary, "simulate", str(HERE / "raft/model.scn"), "--seed", "1", "--runs", "30", "--json"]
    costs = bench.medians(
        *([*command, "--scenario", name] for name in ("datagrams", "list_net")), exit_code=INCONCLUSIVE
    )
    on_bag, on_list = (cost.count("steps") / cost.seconds for cost in costs)
    print(f"bag {on_bag:,.0f} steps/s, list {on_list:,.0f} steps/s: {on_bag / on_list:.2f} times as fast")
