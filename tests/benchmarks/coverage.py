"""How often the intervals hold the truth, and the gate raises a false alarm.

Each sample draws rows, with replacement, from a data set's test predictions. The whole test set is the truth.
With repeats it draws units in the same way, from tries or conversations that are made of those rows.
"""

from collections import defaultdict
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

UNITS = (100, 1000)
REPEATED = (
    ("tries", PAIRS[0]),
    ("five tries against one", PAIRS[0]),
    ("conversations", PAIRS[0]),
    ("conversations", PAIRS[3]),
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


class RepeatedPopulation:
    """Units, each with some rows of a population for either system."""

    def __init__(self, kind, pair):
        self.source = Population(*pair)
        random = np.random.default_rng(0)
        if kind == "conversations":
            self.units = [self._conversations(random)] * 2
        else:
            tries = self._tries(random)
            self.units = [tries, tries if kind == "tries" else [rows[:1] for rows in tries]]

    def _tries(self, random):
        """Five at each message. Four in five repeat its decisions; the rest take another's of the same truth."""
        truth = self.source.truth
        alike = {code: np.flatnonzero(truth == code) for code in set(truth)}
        return [np.where(random.random(5) < 0.8, row, random.choice(alike[code], 5)) for row, code in enumerate(truth)]

    def _conversations(self, random):
        """Of 1 to 30 turns, 4 on average. A turn says the last again, or with the chance 0.4 turns to any message."""
        size = len(self.source.truth)
        conversations = []
        for length in np.minimum(random.geometric(0.25, 20_000), 30):
            topics = np.cumsum(random.random(length) < 0.4)
            conversations.append(random.integers(0, size, length + 1)[topics])
        return conversations

    def scores(self, chosen, repeats=True):
        source = self.source
        scores = []
        for units, decisions in zip(self.units, source.decisions, strict=True):
            rows = np.concatenate([units[unit] for unit in chosen])
            ids = np.repeat(np.arange(len(chosen)), [len(units[unit]) for unit in chosen])
            named = {"id": ids, "repeats": True} if repeats else {}
            scores.append(
                costspec.score(source.costs, source.truth[rows], decisions[rows], classes=source.classes, **named)
            )
        return scores


def _held(cells, whole, samples):
    """For costs and for the difference: the share of intervals that hold, by system, scenario and r."""
    true = {cell: [score.cost(*cell) for score in whole] for cell in cells}
    held = defaultdict(lambda: defaultdict(list))
    for scores in samples:
        comparison = costspec.compare(
            *scores, unpaired=not scores[0].units and scores[0].messages != scores[1].messages
        )
        for cell, costs in true.items():
            for system, score in enumerate(scores):
                low, high = score.interval(*cell)
                held["costs"][system, cell].append(low <= costs[system] <= high)
            _, low, high = comparison.difference(*cell)
            held["differences"][cell].append(low <= costs[1] - costs[0] <= high)
    return {kind: [float(np.mean(hits)) for hits in by_cell.values()] for kind, by_cell in held.items()}


def coverage(pair, size, samples):
    population, random = Population(*pair), np.random.default_rng(size)
    drawn = (population.scores(random.integers(0, len(population.truth), size)) for _ in range(samples))
    return _held(population.cells, population.scores(slice(None)), drawn)


def coverage_of_units(kind, pair, size, samples, repeats=True):
    """Without `repeats`, the rows are taken as independent."""
    population, random = RepeatedPopulation(kind, pair), np.random.default_rng(size)
    units = len(population.units[0])
    drawn = (population.scores(random.integers(0, units, size), repeats) for _ in range(samples))
    return _held(population.source.cells, population.scores(range(units)), drawn)


def gate_failures(pair, size, samples, equal):
    """With `equal`, a coin decides for each row which system gets which decision."""
    population, random, failures = Population(*pair), np.random.default_rng(size), 0
    for _ in range(samples):
        rows, swap = random.integers(0, len(population.truth), size), equal & (random.random(size) < 0.5)
        first, second = (decision[rows] for decision in population.decisions)
        scores = population.scores(rows, [np.where(swap, second, first), np.where(swap, first, second)])
        failures += costspec.compare(*scores, gate=True, r=[1, 50] if equal else [5, 10]).gate.verdict == "fail"
    return failures / samples


def _spans(held):
    return ", ".join(f"{kind} {min(shares):.1%}–{max(shares):.1%}" for kind, shares in held.items())


def simulate_repeats(samples=1000):
    cases = [(*case, size, True) for size in UNITS for case in REPEATED]
    cases += [(*case, UNITS[-1], False) for case in REPEATED]
    with ProcessPoolExecutor() as pool:
        results = [pool.submit(coverage_of_units, *case[:3], samples, case[3]) for case in cases]
        for (kind, pair, size, repeats), result in zip(cases, results, strict=True):
            how = "" if repeats else ", taken as independent"
            print(f"{kind}, {', '.join(pair)}, {size} units{how}: {_spans(result.result())}", flush=True)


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
            print(f"{', '.join(pair)}, {size} rows: {_spans(result.result())}", flush=True)
        for (pair, equal, size), result in failed.items():
            print(
                f"gate, {', '.join(pair)}{', made equal' * equal}, {size} rows: fails {result.result():.1%}", flush=True
            )
    simulate_repeats()
