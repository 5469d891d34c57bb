"""The outcomes as Markdown."""

import statistics
from collections.abc import Iterator

from plan import Family, Job, Outcome, Result


def _table(head: list[str], rows: list[list[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) if rows else ""


def _median(result: Result) -> float:
    return statistics.median(result.microseconds)


def _best(outcome: Outcome, *families: Family) -> Result | None:
    timed = (r for r in outcome.results if r.family in families and r.microseconds)
    return min(timed, key=_median, default=None)


def _rate(outcome: Outcome, result: Result | None) -> str:
    if not result:
        return "-"
    if outcome.operations:
        return f"{outcome.operations / _median(result) / 1e6:.1f}"
    return f"{outcome.bytes_moved / _median(result) / 1e3:.0f}"


def _ratio(result: Result, other: Result | None) -> float | None:
    """Of their speeds."""
    return _median(other) / _median(result) if other else None


def _percent(share: float | None) -> str:
    return f"{share:.1%}" if share else "-"


def _spread(result: Result) -> str:
    """Half the range from the first to the last decile."""
    low, *_, high = statistics.quantiles(result.microseconds, n=10, method="inclusive")
    return f"±{(high - low) / 2 / _median(result):.1%}"


def details(job: Job, outcome: Outcome) -> str:
    """Each contender that is right, but of Triton's settings only the fastest; and the failures."""
    yardstick, triton = _best(outcome, "copy", "cuBLAS"), _best(outcome, "Triton")
    rows = []
    for r in outcome.results:
        if r.failure or (r.family == "Triton" and triton and r is not triton):
            continue
        figures = ["-"] * 4
        if r.microseconds:
            share = _percent(_ratio(r, yardstick))
            figures = [f"{_median(r):.1f}", _spread(r), _rate(outcome, r), share]
        rows.append([r.name, *figures, f"{r.error:.2f}"])
    units = ["TFLOP/s", "Of cuBLAS"] if outcome.operations else ["GB/s", "Of copy"]
    table = _table(["Contender", "µs", "Spread", *units, "Error / allowed"], rows)
    failures = [("The job", outcome.failure), *((r.name, r.failure) for r in outcome.results)]
    notes = "".join(f"\n- {who} failed: {why.strip()[:500]}" for who, why in failures if why)
    return f"### {job.name}\n\n{table}{notes}".rstrip() + "\n"


def _summarised(job: Job, outcome: Outcome) -> Iterator[tuple[Result, float]]:
    """Each source with its defaults and with its fastest setting, and the target."""
    timed = {r.name: r for r in outcome.results if r.microseconds}
    for default in (v for v in job.variants if not v.parameters and v.name in timed):
        names = [v.name for v in job.variants if v.source == default.source and v.name in timed]
        fastest = min(names, key=lambda name: _median(timed[name]))
        for name in dict.fromkeys([default.name, fastest]):
            yield timed[name], default.target_share


def _verdict(*pairs: tuple[float | None, float]) -> str:
    if any(found is not None and found < target for found, target in pairs):
        return "missed"
    return "not judged" if any(found is None for found, _ in pairs) else "met"


def summary(outcomes: list[tuple[Job, Outcome]]) -> str:
    streaming, products = [], []
    for job, outcome in outcomes:
        yardstick = _best(outcome, "copy", "cuBLAS")
        for result, target in _summarised(job, outcome):
            share = _ratio(result, yardstick)
            shares = [_percent(share), f"{target:.0%}"]
            if outcome.operations:
                rates = [_rate(outcome, each) for each in (result, yardstick)]
                products.append([job.name, result.name, *rates, *shares, _verdict((share, target))])
                continue
            peers = _best(outcome, "Triton"), _best(outcome, "torch.compile")
            lead = _ratio(result, _best(outcome, "Triton", "torch.compile")) if all(peers) else None
            rates = [_rate(outcome, each) for each in (result, *peers, yardstick)]
            verdict = _verdict((share, target), (lead, 1))
            streaming.append([job.name, result.name, *rates, _percent(lead), *shares, verdict])
    first = ["Kernel", "Source"]
    peer_head = ["Fly GB/s", "Triton", "torch.compile", "Copy", "Of the better peer", "Of copy"]
    return "\n".join(
        [
            _table([*first, *peer_head, "Target", "Verdict"], streaming),
            _table([*first, "TFLOP/s", "cuBLAS", "Of cuBLAS", "Target", "Verdict"], products),
        ]
    ).strip()
