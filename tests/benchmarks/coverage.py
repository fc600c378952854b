"""How often the intervals hold the truth, and the gate raises a false alarm.

Each sample draws rows, with replacement, from a data set's test predictions. The whole test set is the truth.
"""

from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from support import EXAMPLES, costs_of, read_csv

import costspec

SIZES = (100, 300, 3080)
PAIRS = (
    ("banking77", "minilm@0.7", "tfidf@0.7"),
    ("banking77", "minilm@0", "naive-bayes@0.7"),
    ("clinc150", "minilm@0.5", "naive-bayes@0"),
    ("clinc150 with traffic", "minilm@0.5", "naive-bayes@0"),
)


class Population:
    def __init__(self, data, *systems):
        folder = EXAMPLES / data.split()[0]
        self.costs = costspec.load(folder / "cost.yaml")
        if "traffic" in data:
            text = (folder / "cost.yaml").read_text().replace("labels: labels.txt", "traffic: {oos: 0.05}")
            self.costs = costs_of(text)
        self.classes = list(dict.fromkeys(self.costs.truths + self.costs.decisions))
        self.decisions = []
        for model, threshold in (system.split("@") for system in systems):
            rows = read_csv(folder / f"predictions/{model}.test.csv")
            self.truth = np.array([self.classes.index(row["truth"]) for row in rows])
            answers = (row["prediction"] if float(row["confidence"]) >= float(threshold) else "HANDOFF" for row in rows)
            self.decisions.append(np.array(list(map(self.classes.index, answers))))
        self.cells = [(scenario, r) for scenario in self.costs.scenarios for r in self.costs.spec.r]

    def scores(self, rows, decisions=None):
        return [
            costspec.score(self.costs, self.truth[rows], each, classes=self.classes)
            for each in decisions or [d[rows] for d in self.decisions]
        ]


def coverage(pair, size, samples):
    """For costs and for the paired difference: the share of intervals that hold, by system, scenario and r."""
    population, random, held = Population(*pair), np.random.default_rng(size), defaultdict(Counter)
    whole = population.scores(slice(None))
    true = {cell: [score.cost(*cell) for score in whole] for cell in population.cells}
    for _ in range(samples):
        scores = population.scores(random.integers(0, len(population.truth), size))
        comparison = costspec.compare(*scores)
        for cell, costs in true.items():
            for system, score in enumerate(scores):
                low, high = score.interval(*cell)
                held["costs"][system, cell] += low <= costs[system] <= high
            _, low, high = comparison.difference(*cell)
            held["differences"][cell] += low <= costs[1] - costs[0] <= high
    return {kind: [number / samples for number in counts.values()] for kind, counts in held.items()}


def gate_failures(pair, size, samples, equal):
    """With `equal`, a coin decides for each row which system gets which decision."""
    population, random, failures = Population(*pair), np.random.default_rng(size), 0
    for _ in range(samples):
        rows, swap = random.integers(0, len(population.truth), size), equal & (random.random(size) < 0.5)
        first, second = (decision[rows] for decision in population.decisions)
        scores = population.scores(rows, [np.where(swap, second, first), np.where(swap, first, second)])
        failures += costspec.compare(*scores, gate=True, r=[1, 50] if equal else [5, 10]).gate.verdict == "fail"
    return failures / samples


def simulate(samples=2000):
    with ProcessPoolExecutor() as pool:
        held = {(pair, size): pool.submit(coverage, pair, size, samples) for pair in PAIRS for size in SIZES}
        gates = [(pair, True) for pair in PAIRS[:3]] + [(("banking77", "minilm@0", "naive-bayes@0"), False)]
        failed = {
            (*gate, size): pool.submit(gate_failures, gate[0], size, samples, gate[1])
            for gate in gates
            for size in SIZES
        }
        for (pair, size), result in held.items():
            spans = (f"{kind} {min(shares):.1%}–{max(shares):.1%}" for kind, shares in result.result().items())
            print(f"{', '.join(pair)}, {size} rows: {', '.join(spans)}", flush=True)
        for (pair, equal, size), result in failed.items():
            print(
                f"gate, {', '.join(pair)}{', made equal' * equal}, {size} rows: fails {result.result():.1%}", flush=True
            )
