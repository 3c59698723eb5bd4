"""How well the profiler and drift tell good files from damaged ones, and what profiling costs.

    python -m benchmarks.learning

Exits with 1 if a target is missed. Seeds below 100 and the feeds of `TUNED_ON` served to set the thresholds.
"""

import argparse
import io
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from benchmarks.feeds import TUNED_ON, Feed, as_csv, damaged
from benchmarks.unseen_feeds import UNSEEN
from blobgate.gate import arrive, judge
from blobgate.learning import learn
from blobgate.result import Result
from blobgate.rules import Check, Checkpoint, Route, Rules, Suite

FEEDS = TUNED_ON | UNSEEN
# Drift is judged alone, beside a suite that every file passes.
_IDLE = Suite("any", (Check("expect_table_row_count_to_be_between", {"min_value": 0}),))
DRIFT = Rules(Route.model_validate({"match": "*", "suite": "any", "drift": True}), Checkpoint((_IDLE,)))


@dataclass
class Score:
    """`raised` and `files` count by what a file is: "training", "good" or its damage."""

    raised: Counter[str] = field(default_factory=Counter)
    files: Counter[str] = field(default_factory=Counter)
    alarms: Counter[str] = field(default_factory=Counter)

    def add(self, what: str, result: Result) -> None:
        if result.status.exit_code == 2:
            raise RuntimeError(result.problems)
        self.files[what] += 1
        self.raised[what] += bool(result.problems)
        if what in ("training", "good"):
            self.alarms.update(problem.message for problem in result.problems)

    def __add__(self, other: "Score") -> "Score":
        return Score(self.raised + other.raised, self.files + other.files, self.alarms + other.alarms)

    @property
    def damages(self) -> list[str]:
        return [what for what in self.files if what not in ("training", "good")]

    def share(self, *kinds: str) -> float:
        return sum(self.raised[kind] for kind in kinds) / sum(self.files[kind] for kind in kinds)

    def cell(self, *kinds: str) -> str:
        raised, files = (sum(counts[kind] for kind in kinds) for counts in (self.raised, self.files))
        return f"{raised:,} of {files:,} ({raised / files:.1%})"

    @property
    def on_target(self) -> bool:
        return not self.raised["training"] and self.share("good") <= 0.02 and self.share(*self.damages) >= 0.9


def check(content: bytes, rules: Rules, history: list[dict] | tuple = ()) -> Result:
    return judge(io.BytesIO(content), arrive("feed.csv", len(content)), rules, history)


def trial(feed: Feed, seed: int, training: int, unseen: int, profiler: Score, drift: Score) -> tuple[float, float]:
    """Also returns the seconds that it took to learn from the training files, and to validate them."""
    frames = [feed.file(seed, day) for day in range(training + unseen)]
    files = list(map(as_csv, frames))
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{day}.csv") for day in range(training)]
        for path, content in zip(paths, files, strict=False):
            path.write_bytes(content)
        started = perf_counter()
        rules = Rules.of(learn(paths, "feed"))
        learning = perf_counter() - started
    # Compiling the suite is left out of the time, which favours validation.
    check(files[0], rules)
    started = perf_counter()
    for content in files[:training]:
        profiler.add("training", check(content, rules))
    validating = perf_counter() - started

    history: list[dict] = []
    rng = np.random.default_rng([seed, 0, 0])
    for day, content in enumerate(files):
        if day >= training:
            profiler.add("good", check(content, rules))
        if day >= training and (day - training) % 10 == 9:
            for what, bad in damaged(feed, frames[day], rng):
                profiler.add(what, check(bad, rules))
                drift.add(what, check(bad, DRIFT, history))
        result = check(content, DRIFT, history)
        drift.add("good" if len(history) >= DRIFT.route.drift.min_runs else "training", result)
        history = [*history, result.summary][-DRIFT.route.drift.window :]
    return learning, validating


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=5, help="feeds of each kind")
    parser.add_argument("--training", type=int, default=14, help="files to learn from")
    parser.add_argument("--unseen", type=int, default=30, help="good files after those; each tenth is also damaged")
    parser.add_argument("--feeds", nargs="+", choices=FEEDS, default=list(FEEDS))
    parser.add_argument("--explain", action="store_true", help="list the false alarms, and the misses of each feed")
    given = parser.parse_args()

    scores: dict[str, dict[str, Score]] = {"Profiler": defaultdict(Score), "Drift": defaultdict(Score)}
    ratios = {}
    for name in given.feeds:
        seeds = range(given.first_seed, given.first_seed + given.seeds)
        both = scores["Profiler"][name], scores["Drift"][name]
        learning, validating = np.sum([trial(FEEDS[name], s, given.training, given.unseen, *both) for s in seeds], 0)
        ratios[name] = learning / validating

    totals = {tool: sum(by_feed.values(), Score()) for tool, by_feed in scores.items()}
    for tool, by_feed in scores.items():
        print(f"\n| {tool} | Training files flagged | Good files flagged | Damaged files caught |\n|---|---|---|---|")
        for name, score in (by_feed | {"all": totals[tool]}).items():
            print(f"| {name} | {score.cell('training')} | {score.cell('good')} | {score.cell(*score.damages)} |")
        for name, score in by_feed.items() if given.explain else ():
            missed = {what: score.files[what] - score.raised[what] for what in score.damages if score.share(what) < 1}
            print(f"{name}: missed {missed}", *(f"  {n} x {text}" for text, n in score.alarms.most_common(8)), sep="\n")
    print(f"\n| Damage caught | {' | '.join(totals)} |\n|---|---|---|")
    for what in totals["Drift"].damages:
        print(f"| {what} | {' | '.join(f'{score.share(what):.0%}' for score in totals.values())} |")
    print("\nTime to profile, over time to validate:", ", ".join(f"{name} {r:.1f}" for name, r in ratios.items()))
    return not (all(score.on_target for score in totals.values()) and max(ratios.values()) <= 3)


if __name__ == "__main__":
    sys.exit(main())
