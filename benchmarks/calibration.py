"""Score the error bars of ``pca.assess`` against the truth, and against the bootstrap.

All trials of a recording form the population, and its PCA is the truth. Experiments
with 10, 20 and 40 trials a condition are drawn from it with replacement, and each
method sees one experiment at a time. Name tables as arguments to run only those.

The method was developed on reach, gpfa_sample, eeg_visual, the first condition of
striatum and of eeg_uci, the three car conditions of it_objects, and simulations. The
other conditions are "held out": no choice was compared on them. They were scored during
the work too, and the method was then revised on the development data and simulations.
"""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import signal
from threadpoolctl import threadpool_limits

from benchmarks._bootstrap import bootstrap, condition_means, plain_pca, smooth
from benchmarks._harness import save
from benchmarks._recordings import (
    N_MODES,
    SIZES,
    SMOOTHING,
    SOURCES,
    Population,
    recorded,
    simulated,
)
from slowmodes import pca
from slowmodes._input import Array

Row = dict[str, Any]
Recordings = dict[str, Population]
#: How many of a recording's conditions, from the first on, the method was developed on.
SEEN = {"striatum": 1, "eeg_uci": 1, "it_objects": 3}


def settings(
    populations: list[Population],
) -> Iterator[tuple[Population, int, Any, Row]]:
    """Yield each population at each size, with a generator and the start of its row."""
    for p in populations:
        print(f"  {p.recording}, {p.variant}", flush=True)
        for size in SIZES:
            rng = np.random.default_rng([size, *(p.recording + p.variant).encode()])
            row = {"recording": p.recording, "variant": p.variant, "trials": size}
            yield p, size, rng, row


def rho(recordings: Recordings, runs: int = 40) -> Iterator[Row]:
    """Estimates of the mean rho over three modes, from complete, independent trials.

    The bias is ``|log(mean estimate / truth)|`` and the miss the mean of
    ``|log(estimate / truth)|``, for the trials at hand and for a forecast of four times
    as many. The keys that end in ``by_mode`` score each mode by itself.
    """
    populations = list(simulated())
    for name, p in recordings.items():
        trials = p.trials[:, : 30 if name == "striatum" else None]
        p = p._replace(trials=trials, group=None)
        complete = ~np.isnan(trials).any(axis=(1, 2))
        # Of it_objects, the middle position of each object.
        for c in np.unique(p.condition)[
            slice(1, None, 3) if name == "it_objects" else ...
        ]:
            part = "held out" if c >= SEEN.get(name, 1) else "development"
            populations.append(p.only(f"{part} {c}", complete & (p.condition == c)))
    for p, size, rng, row in settings(populations):
        experiments = [p.experiment(size, rng) for _ in range(runs)]
        reports = [e.assess() for e in experiments]
        for n in (size, 4 * size) if size == SIZES[0] else (size,):
            ours = np.array([r.forecast(n).rho.diagonal() for r in reports])
            theirs = np.array([_resampled(e, n, 100, rng) for e in experiments])
            truth = _resampled(p, n, 2000, rng)
            yield {
                **row,
                "held_out": p.variant.startswith("held out"),
                "source": SOURCES.get(p.recording, "simulated"),
                "forecast": n > size,
                "experiments": runs,
                "truth": truth.mean(),
                **_scores("assess", ours, truth),
                **_scores("bootstrap", theirs, truth),
            }


def _resampled(p: Population, n: int, draws: int, rng: np.random.Generator) -> Array:
    found = bootstrap(p.trials, p.condition, N_MODES, SMOOTHING, draws, rng, n)
    return found[0].mean(axis=0)


def _scores(method: str, estimates: Array, truth: Array) -> Row:
    row = {f"{method}_estimate": estimates.mean()}
    pooled = estimates.mean(axis=1) / truth.mean()
    for suffix, ratios in ("", pooled), ("_by_mode", estimates / truth):
        row[f"{method}_bias{suffix}"] = np.abs(np.log(ratios.mean(axis=0))).mean()
        row[f"{method}_miss{suffix}"] = np.abs(np.log(ratios)).mean()
    return row


def coverage(recordings: Recordings, runs: int = 100) -> Iterator[Row]:
    """The share of the truth inside each kind of interval, over all three modes."""
    populations = list(recordings.values())
    for name, p in recordings.items():
        if name in SEEN:
            populations.append(p.only("held out", p.condition >= SEEN[name]))
    for p, size, rng, row in settings(populations):
        means, covered = condition_means(p.trials, p.condition), []
        rates = np.nanmean(p.trials, axis=(0, 1))
        sparse = np.argsort(rates)[: len(rates) // 4]
        for _ in range(runs if len(means) < 10 else runs // 2):
            report = p.experiment(size, rng).assess()
            (modes,), (paths,) = plain_pca(
                smooth(means[None, :, : len(report.times)], SMOOTHING), N_MODES
            )
            overlap = np.mean(modes * report.modes, axis=0)
            signs, (low, high) = np.sign(overlap), report.rho_interval.T
            loadings = abs(report.modes - signs * modes) <= report.modes_margin
            inside = abs(report.trajectory - signs * paths) <= report.trajectory_margin
            held = (low <= 1 - abs(overlap)) & (1 - abs(overlap) <= high)
            found = report.errors.recovered
            covered.append(
                [x.mean() for x in (inside, loadings, held, loadings[sparse], found)]
            )
        keys = "trajectory", "loadings", "rho", "sparsest_quarter", "recovered"
        row |= {
            "experiments": len(covered),
            **dict(zip(keys, np.mean(covered, axis=0))),
        }
        yield row | ({} if rates.min() >= 0 else {"sparsest_quarter": None})


def difference(recordings: Recordings, runs: int = 60) -> Iterator[Row]:
    """False alarms when one pool of trials, or groups, is split at random in two.

    Then again, with the noise of one half doubled. Where a recording has conditions,
    also how often the band of two holds the truth.
    """
    for p, size, rng, row in settings(list(recordings.values())):
        pool = p._replace(condition=0 * p.condition)
        both = Population(
            p.recording,
            p.variant,
            np.concatenate([p.trials] * 2),
            np.concatenate([pool.condition, pool.condition + 1]),
            None
            if p.group is None
            else np.r_[p.group, np.char.add(p.group.astype(str), "'")],
        )
        null = _differences(both, size, runs, rng)
        row |= {
            "experiments": runs,
            "false_alarms": np.mean([d.p_value <= 0.05 for d in null]),
            "band_excludes_zero": np.mean(
                [np.any(abs(d.estimate) > d.margin) for d in null]
            ),
            "band_covers": None,
            "detected": None,
        }
        if p.condition.any():
            pair = p.only("", np.isin(p.condition, [0, p.condition.max()]))
            means, found = condition_means(pair.trials, pair.condition), []
            for _ in range(runs // 2):
                report = pair.experiment(size, rng).assess()
                (modes,), ((a, b),) = plain_pca(
                    smooth(means[None, :, : len(report.times)], SMOOTHING), N_MODES
                )
                d, signs = (
                    report.difference(0, 1),
                    np.sign(np.sum(modes * report.modes, 0)),
                )
                inside = np.all(abs(d.estimate - signs * (a - b)) <= d.margin)
                found.append([bool(inside), d.p_value <= 0.05])
            row |= dict(zip(["band_covers", "detected"], np.mean(found, axis=0)))
        mean = np.nanmean(p.trials, axis=0)
        unequal = both._replace(trials=np.concatenate([p.trials, 2 * p.trials - mean]))
        null = _differences(unequal, size, runs, rng)
        yield row | {"false_alarms_unequal": np.mean([d.p_value <= 0.05 for d in null])}


def _differences(
    p: Population, size: int, runs: int, rng: np.random.Generator
) -> list[pca.Difference]:
    return [p.experiment(size, rng).assess().difference(0, 1) for _ in range(runs)]


def smoothing(recordings: Recordings, runs: int = 30) -> Iterator[Row]:
    """The means' squared error with ``"auto"``, over that of the best fixed width."""
    widths = [0.0, *np.geomspace(0.3, 40, 18)]
    for p, size, rng, row in settings(list(recordings.values())):
        truth, chosen, errors = condition_means(p.trials, p.condition), [], []
        for _ in range(runs):
            e = p.experiment(size, rng)
            means = condition_means(e.trials, e.condition)
            chosen.append(e.assess("auto").smoothing)
            smoothed = np.array([smooth(means, w) for w in [chosen[-1], *widths]])
            errors.append(
                np.mean((smoothed - truth[:, : means.shape[1]]) ** 2, (1, 2, 3))
            )
        auto, *fixed = np.mean(errors, axis=0)
        yield row | {
            "experiments": runs,
            "median_width": np.median(chosen),
            "best_width": widths[np.argmin(fixed)],
            "ratio": auto / min(fixed),
        }


def noise(recordings: Recordings, runs: int = 150) -> Iterator[Row]:
    """How often a mode is recovered from noise alone, simulated or recorded."""
    rng, shape = np.random.default_rng(0), (40, 20)
    mixing = rng.normal(size=(20, 20)) / np.arange(1, 21)[:, None]

    def white(n: int) -> Array:
        return rng.normal(size=(n, *shape))

    def with_gaps(x: Array) -> Array:
        """Cut the trials short, and record each channel in only some of them."""
        ends = rng.integers(x.shape[1] // 2, x.shape[1] + 1, (len(x), 1, 1))
        gaps = np.arange(x.shape[1])[:, None] >= ends
        gaps = gaps | (
            rng.random((len(x), 1, x.shape[2])) < rng.random(x.shape[2]) * 0.75
        )
        gaps[:2] = False
        return np.where(gaps, np.nan, x)

    kinds: dict[str, Callable[[int], Any]] = {
        "white": white,
        "correlated": lambda n: signal.lfilter([1], [1, -0.9], white(n), 1) @ mixing,
        "random walks": lambda n: white(n).cumsum(axis=1) @ mixing,
        "sparse Poisson": lambda n: rng.poisson(0.02, (n, *shape)),
        "heavy tails": lambda n: rng.standard_t(2.5, (n, *shape)),
    }
    for kind, draw in kinds.items():
        for n, gaps in (2, False), (3, False), (10, False), (10, True), (20, True):
            data = (with_gaps(draw(n)) if gaps else draw(n) for _ in range(runs))
            reports = (pca.assess(x, 1, i % 2 * SMOOTHING) for i, x in enumerate(data))
            found = sum(int(report.errors.recovered[0]) for report in reports)
            yield {
                "noise": kind,
                "trials": n,
                "gaps": gaps,
                "runs": runs,
                "recovered": found,
            }
    for name, p in recordings.items():
        first = p.only("", p.condition == 0)._replace(group=None)
        first = first._replace(trials=first.trials - np.nanmean(first.trials, axis=0))
        for n in SIZES:
            drawn = (first.experiment(n, rng).trials for _ in range(runs // 2))
            data = (x if np.isnan(x).any() else with_gaps(x) for x in drawn)
            found = sum(
                int(pca.assess(x, 1, SMOOTHING).errors.recovered[0]) for x in data
            )
            yield {
                "noise": name,
                "trials": n,
                "gaps": True,
                "runs": runs // 2,
                "recovered": found,
            }


def main() -> None:
    recordings = recorded()
    if len(recordings) < len(SOURCES):
        print("The stored scores are kept, as they need all the recordings.")
        return
    for table in rho, coverage, smoothing, noise, difference:
        if table.__name__ in (sys.argv[1:] or [table.__name__]):
            print(f"Scoring {table.__name__}", flush=True)
            rows = [
                {k: round(v, 4) if isinstance(v, float) else v for k, v in row.items()}
                for row in table(recordings)
            ]
            save(
                "calibration" if table is rho else f"calibration_{table.__name__}", rows
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
