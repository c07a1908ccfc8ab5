"""Markov chains beside QuantEcon, deeptime and plain NumPy and SciPy."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import quantecon
from deeptime.markov import TransitionCountEstimator
from deeptime.markov.tools.analysis import eigenvectors
from scipy import sparse
from scipy.sparse.linalg import splu, spsolve

from benchmarks._harness import race, save, thread_counts
from slowmodes import Gridworld, MarkovChain

LARGE_WORLD = """
import time, numpy as np, slowmodes
policy = np.random.default_rng(0).dirichlet(np.full(5, 10.0), 90_000)
start = time.perf_counter()
slowmodes.Gridworld(300, 300).chain(policy).{job}
seconds = time.perf_counter() - start
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(seconds, int(peak.split()[1]) * 1024 / 1e6)
"""


class Job(NamedTuple):
    """A task, our way to do it, and the peers' ways, of which the fastest counts."""

    name: str
    size: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    target: float | None = None
    tolerance: float = 1e-12


def random_dense(n: int) -> np.ndarray:
    return np.random.default_rng(0).dirichlet(np.full(n, 2.0), n)


def random_policy(width: int, height: int) -> sparse.csr_array:
    """Return a walk with its own policy in each cell, which is not reversible."""
    policy = np.random.default_rng(0).dirichlet(np.full(5, 10.0), width * height)
    return Gridworld(width, height).chain(policy).P


def random_graph(n: int) -> sparse.csr_array:
    """Return a reversible walk with six links to a state, and no narrow cut."""
    rng = np.random.default_rng(0)
    ends = np.tile(np.arange(n), 3), np.hstack([rng.permutation(n) for _ in range(3)])
    links = sparse.csr_array((rng.uniform(0.5, 1, 3 * n), ends), (n, n))
    links += links.T + sparse.eye_array(n)
    return sparse.csr_array(links / links.sum(axis=1)[:, None])


def cube(side: int) -> sparse.csr_array:
    """Return a lazy walk on a lattice in three dimensions."""
    a, b, c = (Gridworld(side + d, 1).chain().P for d in range(3))
    return sparse.csr_array(sparse.kronsum(sparse.kronsum(a, b), c) / 3)


def simulate(label: str, P: Any, n_steps: int, target: float | None = None) -> Job:
    """Both sides are warm, and draw the very same walk from the same seed."""
    chain = MarkovChain(P)

    def peer(matrix: Any) -> Callable[[], np.ndarray]:
        theirs = quantecon.MarkovChain(matrix)
        return lambda: theirs.simulate_indices(
            n_steps, init=0, random_state=np.random.default_rng(0)
        )

    peers = {"QuantEcon, sparse": peer(sparse.csr_matrix(P, copy=True))}
    if chain.n_states <= 5000:
        peers["QuantEcon, dense"] = peer(sparse.csr_array(P).toarray())
    if not sparse.issparse(P) and chain.n_states >= 1000:
        del peers["QuantEcon, sparse"]  # twice as slow on a full matrix
    size = f"{label}, {n_steps:,} steps"
    return Job("simulate", size, lambda: chain.simulate(n_steps, 0, 0), peers, target)


def stationary_dense(n: int, target: float | None = None) -> Job:
    """Both sides start from the matrix, and check it and its classes."""
    P = random_dense(n)
    peers = {"QuantEcon": lambda: quantecon.MarkovChain(P).stationary_distributions[0]}
    size = f"{n:,} dense states"
    return Job("stationary", size, lambda: MarkovChain(P).stationary, peers, target)


def stationary_sparse(label: str, P: sparse.csr_array) -> Job:
    """QuantEcon would make P dense. A sparse solve is the usual, less accurate, way."""

    def solve() -> np.ndarray:
        A = sparse.csc_array(sparse.eye_array(P.shape[0]) - P.T)
        pi = np.r_[1, spsolve(A[1:, 1:], -A[1:, [0]].toarray(), "MMD_AT_PLUS_A")]
        return pi / pi.sum()

    peers = {"SciPy spsolve": solve}
    return Job(
        "stationary", label, lambda: MarkovChain(P).stationary, peers, None, 1e-6
    )


def successor(label: str, P: Any, horizon: int | None) -> Job:
    chain = MarkovChain(P)
    eye, step = np.eye(chain.n_states), 0.9 * P
    peers: dict[str, Callable[[], np.ndarray]]
    if horizon is None:
        peers = {"NumPy inv": lambda: np.linalg.inv(eye - step)}
        if sparse.issparse(P):
            A = sparse.csc_array(eye - step)
            peers["SciPy splu"] = lambda: splu(A, "MMD_AT_PLUS_A").solve(eye)
    else:
        label += f", horizon {horizon}"

        def loop() -> np.ndarray:
            M = eye
            for _ in range(horizon):
                M = eye + step @ M
            return M

        peers = {"a loop of products": loop}
    return Job("successor", label, lambda: chain.successor(0.9, horizon), peers)


def modes(label: str, P: sparse.csr_array, mu: np.ndarray | None = None) -> Job:
    """Both sides start from the matrix, unless deeptime is given π as ``mu``."""
    theirs = sparse.csr_matrix(P, copy=True)

    def peer() -> np.ndarray:
        last = eigenvectors(theirs, k=10, reversible=True, mu=mu)[:, -1]
        return last @ (P @ last) / (last @ last)  # the tenth eigenvalue

    def ours() -> np.ndarray:
        return MarkovChain(P).modes(10)[0][-1]

    name, target = ("deeptime", 3) if mu is None else ("deeptime, given π", None)
    return Job("modes", label, ours, {name: peer}, target, 1e-9)


def values(label: str, P: sparse.csr_array) -> Job:
    chain, n = MarkovChain(P), P.shape[0]
    reward = np.random.default_rng(0).random(n)

    def solve() -> np.ndarray:
        A = sparse.csc_array(sparse.eye_array(n) - 0.99 * P)
        return spsolve(A, reward, "MMD_AT_PLUS_A")

    peers = {"SciPy spsolve": solve}
    return Job("values", label, lambda: chain.values(reward, 0.99), peers)


def from_states(P: Any, n_steps: int) -> Job:
    chain = MarkovChain(P)
    walk = chain.simulate(n_steps, 0, 0).astype(np.int32)

    def peer(is_sparse: bool) -> Any:
        estimator = TransitionCountEstimator(1, "sliding", sparse=is_sparse)
        counts = estimator.fit_fetch(walk).count_matrix
        counts = sparse.csr_array(counts) if is_sparse else counts
        return counts / counts.sum(axis=1)[:, None]

    peers = {"deeptime": lambda: peer(False), "deeptime, sparse": lambda: peer(True)}
    size = f"{chain.n_states:,} states, {n_steps:,} steps"
    return Job("from_states", size, lambda: MarkovChain.from_states(walk).P, peers)


def jobs() -> Iterator[Job]:
    field, full = Gridworld(15, 10).chain().P, random_dense(1000)
    for n_steps in (10**6, 10**7):
        yield simulate("150 sparse states", field, n_steps, target=2)
        yield simulate("1,000 dense states", full, n_steps, target=2)
    yield simulate("4 dense states", random_dense(4), 100)
    yield simulate("4 dense states", random_dense(4), 10**6)
    yield simulate("3,000 dense states", random_dense(3000), 10**6)
    yield simulate("90,000 sparse states", random_policy(300, 300), 10**6)

    yield stationary_dense(1000, target=3)
    for n in (10, 200, 2000):
        yield stationary_dense(n)
    yield stationary_sparse("300 × 300 gridworld", Gridworld(300, 300).chain().P)
    yield stationary_sparse("300 × 300, not reversible", random_policy(300, 300))

    yield successor("1,000 dense states", full, None)
    yield successor("2,500 sparse states", random_policy(50, 50), None)
    yield successor("300 dense states", random_dense(300), 100)
    yield successor("150 sparse states", field, 100)
    yield successor("900 sparse states", random_policy(30, 30), 100)

    yield modes("80 × 50 gridworld", Gridworld(80, 50).chain().P)
    yield modes("200 × 130 gridworld", Gridworld(200, 130).chain().P)
    yield modes("20 × 21 × 22 lattice", cube(20))
    yield modes("random graph of 4,000 states", random_graph(4000))
    graph = random_graph(20_000)  # deeptime takes minutes to find its π
    yield modes("random graph of 20,000 states", graph, MarkovChain(graph).stationary)
    yield values("300 × 300 gridworld", random_policy(300, 300))
    yield values("random graph of 4,000 states", random_graph(4000))

    for n_steps in (10**6, 10**7):
        yield from_states(field, n_steps)
    yield from_states(random_dense(4), 1000)
    yield from_states(full, 10**6)
    yield from_states(Gridworld(70, 70).chain().P, 2 * 10**6)


def run(job: Job, threads: int) -> dict[str, Any]:
    def agree(answers: dict[str, Any]) -> None:
        ours = answers["ours"]
        for name in job.peers:
            gap = abs(answers[name] - ours).max()
            assert gap <= job.tolerance * ours.max(), (job.name, job.size, name, gap)

    times = race({"ours": job.ours, **job.peers}, agree, rounds=4, budget=0.4)
    ours = times.pop("ours")
    peer = min(times, key=times.__getitem__)
    print(f"{job.name}, {job.size}: {ours:.2g} s, {times[peer] / ours:.1f} × {peer}")
    return {
        "job": job.name,
        "size": job.size,
        "threads": threads,
        "ours": ours,
        "peer": peer,
        "theirs": times[peer],
        "target": job.target,
    }


def large_world() -> Iterator[dict[str, Any]]:
    """Time 90,000 states, each job in a new process so as to see its peak memory."""
    for job in ("modes(10)", "values(np.ones(90_000), 0.99)"):
        script = LARGE_WORLD.format(job=job)
        seconds, peak = subprocess.check_output([sys.executable, "-c", script]).split()
        print(f"{job}, 90,000 states: {float(seconds):.2g} s, {float(peak):.0f} MB")
        yield {"job": job.split("(")[0], "seconds": float(seconds), "MB": float(peak)}


if __name__ == "__main__":
    save("markov_large", list(large_world()))
    rows = [run(job, threads) for job in jobs() for threads in thread_counts()]
    save("markov", rows, "numba", "quantecon", "deeptime")
