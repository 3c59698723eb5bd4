"""Generated feeds of several kinds, and the ways in which their files get damaged.

A seed picks a feed's own levels and mixes as well as its rows, so each seed is another feed of that kind.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

_PROSE = (
    "the order came late box was open please call again invoice wrong address thanks for quick help cannot log in "
    "password reset refund part missing screen stays dark after update battery lasts one hour would like to change plan"
)
WORDS = _PROSE.split()


@dataclass(frozen=True)
class Feed:
    """`rows(own, rng, day)` makes a file. `own` gives the same draws for every file of the feed.

    The other fields name the columns that damage may hit.
    """

    rows: Callable[[Generator, Generator, int], pd.DataFrame]
    price: str
    measures: tuple[str, ...]
    status: str
    texts: tuple[str, ...]

    def file(self, seed: int, day: int) -> pd.DataFrame:
        return self.rows(np.random.default_rng(seed), np.random.default_rng([seed, day + 1]), day)


def pick(rng: Generator, values: str, size: int, falloff: float) -> np.ndarray:
    """Each value is `falloff` times as common as the one before it, give or take from file to file."""
    names = np.array(values.split(), object)
    weights = falloff ** np.arange(len(names)) * rng.lognormal(0, 0.08, len(names))
    return rng.choice(names, size, p=weights / weights.sum())


def times(rng: Generator, day: int, size: int, form: str = "%Y-%m-%d %H:%M:%S", days: int = 1) -> pd.Index:
    seconds = np.sort(rng.integers(0, 86400 * days, size)) + 86400 * days * day
    return (pd.Timestamp("2026-01-05") + pd.to_timedelta(seconds, "s")).strftime(form)


def blanks(rng: Generator, values: np.ndarray, share: float) -> pd.Series:
    return pd.Series(values).mask(rng.random(len(values)) < share * rng.lognormal(0, 0.15))


def sentences(rng: Generator, size: int, words: float) -> np.ndarray:
    lengths = 2 + rng.lognormal(np.log(words), 0.6, size).astype(int)
    return np.array(
        [" ".join(WORDS[at] for at in rng.integers(0, len(WORDS), n)).capitalize() for n in lengths], object
    )


def skewed(own: Generator, rng: Generator, day: int) -> pd.DataFrame:
    """Payments with heavy tails, rare wild amounts and a long tail of countries."""
    size = int(own.uniform(1500, 4000) * rng.lognormal(0, 0.1))
    amount = rng.lognormal(own.uniform(2, 5) + rng.normal(0, 0.04), own.uniform(1, 1.6), size)
    amount[rng.random(size) < 0.0003] *= 500
    return pd.DataFrame({
        "payment_id": day * 10_000 + np.arange(size),
        "paid_at": times(rng, day, size),
        "customer_id": rng.zipf(1.3, size) % 90_000 + 10_000,
        "amount": amount.round(2),
        "fee": np.where(rng.random(size) < 0.7, 0, rng.exponential(own.uniform(1, 4), size)).round(2),
        "items": rng.geometric(own.uniform(0.3, 0.6), size),
        "seconds": (5 * (1 + rng.pareto(own.uniform(1.2, 2), size))).round(1),
        "status": pick(rng, "paid pending refunded failed disputed", size, own.uniform(0.15, 0.4)),
        "country": pick(rng, "US DE GB FR NL ES IT SE PL BE AT DK CH IE PT NO FI CZ GR HU RO LU", size, 0.62),
        "coupon": blanks(rng, pick(rng, "WELCOME SPRING VIP", size, 0.6), 0.6),
    })  # fmt: skip


def seasonal(own: Generator, rng: Generator, day: int) -> pd.DataFrame:
    """Daily sales with quiet weekends, and a season that the first files see only a part of."""
    season = np.sin(2 * np.pi * (day / own.uniform(30, 50) + own.random()))
    weekend = own.uniform(0.55, 0.75) ** (day % 7 >= 5)
    size = int(own.uniform(800, 2000) * weekend * (1 + 0.15 * season) * rng.lognormal(0, 0.05))
    return pd.DataFrame({
        "receipt": [f"R-{day * 5000 + n:07d}" for n in range(size)],
        "sold_on": times(rng, day, size, "%Y-%m-%d"),
        "store": pick(rng, "North South East West Centre Airport", size, 0.8),
        "price": (rng.gamma(4, own.uniform(2, 20), size) * (1 + 0.12 * season)).round(2),
        "units": 1 + rng.poisson(2 + 0.5 * season, size),
        "temperature": rng.normal(own.uniform(5, 15) + 7 * season + rng.normal(0, 1.5), 3, size).round(1),
        "weight": blanks(rng, rng.lognormal(6, 0.5, size).round(), 0.04),
        "channel": pick(rng, "till kiosk app", size, 0.5 + 0.12 * season),
    })  # fmt: skip


def growing(own: Generator, rng: Generator, day: int) -> pd.DataFrame:
    """Subscriptions that grow by the day, with rising prices, ids and a running total."""
    size = int(own.uniform(300, 800) * own.uniform(1.01, 1.025) ** day * rng.lognormal(0, 0.05))
    return pd.DataFrame({
        "event": day * 20_000 + np.arange(size),
        "created": 1_767_000_000 + 86400 * day + np.sort(rng.integers(0, 86400, size)),
        "account_no": rng.integers(1, 2000 + 300 * day, size),
        "plan": pick(rng, "free basic pro team", size, 0.45 + 0.002 * day),
        "price": (rng.lognormal(own.uniform(2, 4), 0.5, size) * 1.003**day).round(2),
        "storage_mb": (rng.lognormal(5, 1, size) * 1.006**day).round(1),
        "served_total": 50_000 * day + np.sort(rng.integers(0, 50_000, size)),
        "state": pick(rng, "ACTIVE TRIAL PAUSED CLOSED", size, 0.4),
        "renews": rng.random(size) < 0.7,
    })  # fmt: skip


def small(own: Generator, rng: Generator, day: int) -> pd.DataFrame:
    """A few dozen invoices a week."""
    size = int(rng.poisson(own.uniform(35, 70)))
    return pd.DataFrame({
        "invoice_no": [f"INV-{900 + day * 100 + n}" for n in range(size)],
        "issued": times(rng, day, size, "%d.%m.%Y", days=7),
        "supplier": pick(rng, "Acme Borg Cato Dunn Eads Finch Gale Holt", size, 0.75),
        "price": rng.lognormal(own.uniform(4, 7), own.uniform(0.3, 0.5), size).round(2),
        "hours": rng.gamma(6, 1.5, size).round(1),
        "vat": rng.choice([0.21, 0.09, 0.0], size, p=[0.7, 0.2, 0.1]),
        "status": pick(rng, "open paid overdue", size, 0.55),
        "discount": blanks(rng, rng.uniform(1, 15, size).round(1), 0.3),
    })  # fmt: skip


def text_heavy(own: Generator, rng: Generator, day: int) -> pd.DataFrame:
    """Support tickets."""
    size = int(own.uniform(300, 700) * rng.lognormal(0, 0.12))
    people = ["".join(rng.choice(list("aeiklmnorst"), rng.integers(4, 10))) for _ in range(size)]
    return pd.DataFrame({
        "ticket_id": [rng.bytes(12).hex() for _ in range(size)],
        "opened": times(rng, day, size, "%Y-%m-%dT%H:%M:%SZ"),
        "name": [person.title() for person in people],
        "email": [f"{person}@example.org" for person in people],
        "subject": sentences(rng, size, 3),
        "body": blanks(rng, sentences(rng, size, own.uniform(20, 40)), 0.02),
        "language": pick(rng, "en de fr nl es it pl", size, 0.45),
        "status": pick(rng, "New Open Waiting Solved", size, 0.7),
        "refund": rng.lognormal(own.uniform(2, 4), 0.7, size).round(2),
        "minutes": rng.exponential(own.uniform(100, 300), size).round().astype(int),
    })  # fmt: skip


TUNED_ON = {
    "skewed": Feed(skewed, "amount", ("amount", "fee", "seconds"), "status", ("status", "country", "coupon")),
    "seasonal": Feed(seasonal, "price", ("price", "weight"), "channel", ("store", "channel", "receipt")),
    "growing": Feed(growing, "price", ("price", "storage_mb"), "state", ("plan", "state")),
    "small": Feed(small, "price", ("price", "hours"), "status", ("supplier", "status", "invoice_no")),
    "text-heavy": Feed(text_heavy, "refund", ("refund", "minutes"), "status", ("name", "email", "subject", "body")),
}


def as_csv(frame: pd.DataFrame) -> bytes:
    return frame.to_csv(index=False).encode()


def damaged(feed: Feed, frame: pd.DataFrame, rng: Generator) -> Iterator[tuple[str, bytes]]:
    """One file for each kind of damage. Which column it hits, and how hard, is drawn by lot."""
    size = len(frame)

    def some(least: float, most: float) -> np.ndarray:
        """A run of rows."""
        length = max(1, round(size * rng.uniform(least, most)))
        return np.isin(np.arange(size), rng.integers(0, size - length + 1) + np.arange(length))

    def changed(**columns: pd.Series) -> bytes:
        return as_csv(frame.assign(**columns))

    name = rng.choice(feed.measures)
    yield "unit", changed(**{name: frame[name] * rng.choice([1000, 100, 60, 2.2, 0.01, 0.001])})
    yield "halved price", changed(**{feed.price: (frame[feed.price] / 2).round(2)})
    name = rng.choice(frame.columns)
    yield "nulls", changed(**{name: frame[name].astype(object).mask(some(0.2, 0.6))})
    code = 42 if frame[feed.status].dtype.kind == "i" else "X9"
    yield "new code", changed(**{feed.status: frame[feed.status].mask(some(0.02, 0.15), code)})
    text = frame[name := rng.choice(feed.texts)]
    yield "letter case", changed(**{name: text.str.lower() if text.str.upper().equals(text) else text.str.upper()})
    first, second = rng.choice(frame.columns, 2, replace=False)
    yield "swapped", changed(**{first: frame[second], second: frame[first]})
    name = rng.choice([name for name in frame.columns if frame[name].nunique() > 1])
    yield "stuck", changed(**{name: frame[name].dropna().iloc[0]})
    # At the end of a row: a cut in the middle of one is a fault that the reader finds with no learning.
    yield "cut off", as_csv(frame.head(max(1, int(size * rng.uniform(0.05, 0.5)))))
    yield "lost column", as_csv(frame.drop(columns=rng.choice(frame.columns)))
