"""How often the advice is true: tune on some labelled images, and check each claim on the rest.

    python -m benchmarks.advice [FOLDER] [--trials N] [--seed N] [--all-methods] [--only CHECK]

The folder holds candidates.json and ground_truth.json; by default, ../shared/coco.
The exit status is 1 if a claim falls short.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import nms_core as nms
from benchmarks.support.inputs import COCO
from nms_core.data import Workspace
from nms_core.data.alignment import arranged
from nms_core.evaluation.inputs import evaluator_of
from nms_core.evaluation.metrics import Scorer
from nms_core.evaluation.scope import only
from nms_core.methods import configure
from nms_core.model import ImageInfo
from nms_core.tuning.api import tune
from nms_core.tuning.goals import goal_named

SIZES = (8, 20, 50, 100)
GOALS = {
    "F1": goal_named("f1"),
    "AP": goal_named("ap"),
    "recall at precision 0.9": goal_named("recall", 0.9),
    "precision at recall 0.3": goal_named("precision", 0.3),
    "recall at 1 false alarm": goal_named("recall", max_false_alarms=1),
    "count error": goal_named("count_error"),
    "cost, miss 10": goal_named("cost", miss_cost=10),
}
USUAL, LOOSE = (
    {"iou_threshold": 0.5, "score_threshold": 0.25},
    {"iou_threshold": 0.7, "score_threshold": 0.15},
)
POOR = (0.7, 0.15), (0.8, 0.25), (0.5, 0.5)  # thresholds for IoU and score


class Claim(NamedTuple):
    title: str
    true: int
    trials: int
    least: float = 0.0
    most: float = 1.0

    @property
    def holds(self):
        return not self.trials or self.least <= self.true / self.trials <= self.most

    def row(self):
        share = f"{self.true / self.trials:.1%}" if self.trials else "–"
        goal = f"≥ {self.least:.1%}" if self.least else f"≤ {self.most:.1%}" * (self.most < 1)
        missed = "" if self.holds else " MISSED"
        return f"| {self.title} | {self.true} of {self.trials} | {share} | {goal}{missed} |"


def claim(title, outcomes, **bounds):
    return Claim(title, int(sum(outcomes)), len(outcomes), **bounds)


class Population:
    """All the labelled images, of which each trial sees a few."""

    def __init__(self, candidates, truth, method):
        workspace = Workspace(candidates, truth)
        self.aligned, self.evaluator = workspace.aligned, evaluator_of(workspace)
        self.method = method
        self._judge = cache(self._judge)

    def _judge(self, method, keywords):
        settings = configure(method, **dict(keywords))
        return self.evaluator.above(max(settings.least_score // 0.1 * 0.1, 0)).judge(settings)

    def metrics(self, settings, images, with_ap):
        weights = np.isin(np.arange(len(self.evaluator)), images)[:, None].astype(float)
        marked = self._judge(settings.method.name, tuple(settings.keywords.items()))
        return Scorer(self.evaluator, weights, with_ap).one(marked).at(0, 0)

    def split(self, count, random):
        order = random.permutation(len(self.evaluator))
        return order[:count], order[count:]

    def sides(self, images):
        infos = [ImageInfo(at) for at in range(len(images))]
        return [
            arranged(one, images, infos) for one in (self.aligned.candidates, self.aligned.truth)
        ]

    def asker(self, sides):
        """Every question about one sample shares its sweeps."""
        workspace, sweeps = Workspace(*sides), {}
        return lambda **asked: tune(workspace, method=self.method, cache=sweeps, **asked)

    def fresh_gain(self, advice, images):
        goal = advice.goal
        old, new = (
            self.metrics(s, images, goal.ranked) for s in (advice.today, advice.recommended)
        )
        return float(goal.merit(new) - goal.merit(old)), new

    def best(self):
        """The greedy setting with the best F1 on all images, against which no gain is true."""
        sides = self.aligned.candidates, self.aligned.truth
        lists = {"iou_threshold": np.arange(5, 16) / 20, "score_threshold": np.arange(10, 90) / 100}
        swept = nms.sweep(*sides, **lists)
        return {name: swept.settings[swept.f1.argmax()][name] for name in lists}


def intervals_and_floors(population, trials, random):
    covered, held, assured = defaultdict(list), defaultdict(list), defaultdict(list)
    for size in SIZES:
        for trial in range(trials):
            seen, rest = population.split(size, random)
            ask = population.asker(population.sides(seen))
            for title, goal in GOALS.items():
                advice = ask(goal=goal, **(LOOSE if trial % 2 else USUAL))
                gain, metrics = population.fresh_gain(advice, rest)
                if advice.gain and not advice.unchanged:
                    inside = advice.gain.low <= gain <= advice.gain.high
                    covered[title].append(inside)
                    covered[f"{size} images"].append(inside)
                if goal.limits:
                    assured[size].append(advice.floor_assured)
                if advice.floor_assured:
                    held[title].append(goal.met(metrics))
                    held[f"{size} images"].append(goal.met(metrics))
    for name, outcomes in sorted(covered.items()):
        yield claim(f"The interval covers the gain: {name}", outcomes, least=0.92)
    for name, outcomes in sorted(held.items()):
        yield claim(f"A promised limit holds: {name}", outcomes, least=0.9)
    for size, outcomes in assured.items():
        yield claim(f"A limit is promised: {size} images", outcomes)


def verdicts(population, trials, random):
    best, false, found = population.best(), [], defaultdict(list)
    for size in SIZES:
        for _ in range(trials):
            seen, rest = population.split(size, random)
            ask = population.asker(population.sides(seen))
            false.append(ask(**best).verdict == "real")
            if size == SIZES[-1]:
                for iou, score in POOR:
                    advice = ask(iou_threshold=iou, score_threshold=score)
                    found[iou, score].append(
                        (advice.verdict, population.fresh_gain(advice, rest)[0])
                    )
    yield claim('"Real", when today\'s settings are the best', false, most=0.025)
    for outcomes in found.values():
        gain = np.mean([gain for _, gain in outcomes])
        real = [verdict == "real" for verdict, _ in outcomes]
        yield claim(f'"Real" on 100 images, where F1 gains {gain:.2f}', real, least=0.8)


def shaken(dataset, random):
    """As the next frame of a still camera: boxes move by about a pixel, and scores by 3%."""
    items = dataset.items
    changes = {"boxes": items.boxes + np.tile(random.normal(0, 1, (len(items), 2)), 2)}
    if hasattr(items, "scores"):
        changes["scores"] = (items.scores * random.normal(1, 0.03, len(items))).clip(0, 1)
    return replace(dataset, items=replace(items, **changes))


def near_duplicates(population, trials, random):
    best, grouped, false, apart = population.best(), [], [], []
    for scenes, frames in (4, 15), (12, 5):
        for _ in range(trials):
            images = random.permutation(np.repeat(population.split(scenes, random)[0], frames))
            sides = [shaken(side, random) for side in population.sides(images)]
            advice = population.asker(sides)(**best)
            grouped.append(advice.groups.count <= 1.5 * scenes)
            false.append(advice.verdict == "real")
    for _ in range(trials):
        advice = population.asker(population.sides(population.split(50, random)[0]))()
        apart.append(advice.groups.count >= 49)
    yield claim("Shuffled frames of 4 or 12 scenes are grouped", grouped, least=0.9)
    yield claim('"Real" on those, when today\'s settings are the best', false, most=0.025)
    yield claim("Of 50 different images, at most two are grouped", apart, least=0.9)


def missing_labels(population, trials, random):
    whole, thinned = [], []
    for _ in range(trials):
        candidates, truth = population.sides(population.split(50, random)[0])
        fewer = only(truth, random.random(len(truth.items)) > 0.2)
        for outcomes, labels in (whole, truth), (thinned, fewer):
            outcomes.append(population.asker([candidates, labels])().suspects.suspected)
    yield claim("Missing labels are suspected on 50 images: a fifth removed", thinned, least=0.9)
    yield claim("Missing labels are suspected on 50 images: none removed", whole, most=0.1)


CHECKS = {
    check.__name__: check
    for check in (intervals_and_floors, verdicts, near_duplicates, missing_labels)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=COCO)
    parser.add_argument("--trials", type=int, default=10, help="for each size")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--all-methods", action="store_true", help="and not greedy alone")
    parser.add_argument("--only", choices=CHECKS, nargs="+", default=list(CHECKS))
    arguments = parser.parse_args()
    files = (nms.read(arguments.folder / name) for name in ("candidates.json", "ground_truth.json"))
    population, fine = Population(*files, None if arguments.all_methods else "greedy"), True
    print("| Claim | Trials | Share | Goal |\n|---|---|---|---|")
    for name in arguments.only:
        for one in CHECKS[name](
            population, arguments.trials, np.random.default_rng(arguments.seed)
        ):
            print(one.row(), flush=True)
            fine &= one.holds
    return 0 if fine else 1


if __name__ == "__main__":
    sys.exit(main())
