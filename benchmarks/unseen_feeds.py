"""Feeds that were written after the thresholds were set, and have had no say in them."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.feeds import Feed, blanks, pick, sentences, times


def meters(own: Generator, rng: Generator, day: int) -> pd.DataFrame:
    """One reading an hour from each meter, with a price that wanders and a dial that only goes up."""
    count = int(own.integers(15, 40))
    size, wander = 24 * count, own.normal(0, 0.025, 400).cumsum()[day]
    hours = np.repeat(np.arange(24), count)
    kwh = rng.gamma(2, 0.4, size) * (1.2 + np.sin(hours / 24 * 2 * np.pi))
    kwh[rng.random(size) < 0.0002] = 9999
    return pd.DataFrame({
        "meter": np.tile([f"M{n:03d}" for n in range(count)], 24),
        "read_at": (pd.Timestamp("2026-03-01") + pd.to_timedelta(24 * day + hours, "h")).strftime("%Y-%m-%d %H:%M"),
        "kwh": kwh.round(3),
        "dial": (np.tile(own.uniform(1e3, 9e3, count), 24) + 24 * day + hours).round(1),
        "volts": blanks(rng, rng.normal(230, 2, size).round(1), 0.005),
        "tariff": (0.3 * np.exp(wander) * rng.lognormal(0, 0.15, size)).round(4),
        "quality": pick(rng, "good estimated suspect", size, 0.04),
    })  # fmt: skip


def requests(own: Generator, rng: Generator, day: int) -> pd.DataFrame:
    """A web log whose traffic swings, with numbers for codes and times that have two peaks."""
    size = int(own.uniform(2000, 5000) * rng.lognormal(0, 0.15))
    areas = pick(rng, "shop api img help", size, 0.6)
    cached = rng.random(size) < own.uniform(0.3, 0.6) + rng.normal(0, 0.03)
    return pd.DataFrame({
        "ts": times(rng, day, size, "%d/%b/%Y:%H:%M:%S"),
        "ip": [".".join(map(str, parts)) for parts in rng.integers(1, 255, (size, 4))],
        "method": pick(rng, "GET POST PUT DELETE HEAD PATCH", size, 0.2),
        "path": [f"/{area}/{n}" for area, n in zip(areas, rng.zipf(1.5, size), strict=True)],
        "response": pick(rng, "200 304 404 301 500 403 503 429", size, 0.25).astype(int),
        "bytes": rng.lognormal(8, 1.8, size).astype(int),
        "ms": np.where(cached, rng.gamma(2, 2, size), rng.gamma(3, 60, size)).round(1),
        "cost": rng.gamma(1.5, 2, size).round(2),
        "referrer": blanks(rng, pick(rng, "search mail ad social", size, 0.5), 0.35),
    })  # fmt: skip


def catalogue(own: Generator, rng: Generator, day: int) -> pd.DataFrame:
    """Order lines from a price list, to which products are added."""
    size, products = int(rng.poisson(own.uniform(150, 400) * 1.008**day)), 30 + day // 2
    prices = own.lognormal(3, 0.7, 400).round() + 0.99
    weights = 1 / np.arange(3, products + 3)
    product = rng.choice(products, size, p=weights / weights.sum())
    quantity = 1 + rng.poisson(0.6, size)
    return pd.DataFrame({
        "order": 70_000 + 1000 * day + np.sort(rng.integers(0, size // 2, size)),
        "sku": [f"SK-{n:04d}" for n in product],
        "unit_price": prices[product],
        "quantity": quantity,
        "total": (prices[product] * quantity).round(2),
        "zip": [f"{n:05d}" for n in rng.integers(1000, 99999, size)],
        "shipping": pick(rng, "Standard Express Pickup", size, 0.35),
        "gift_note": blanks(rng, sentences(rng, size, 5), 0.8),
    })  # fmt: skip


def ledger(own: Generator, rng: Generator, day: int) -> pd.DataFrame:
    """Bookings of both signs, with a rush in every fifth file."""
    size = int(own.uniform(300, 900) * (1.6 if day % 5 == 4 else 1) * rng.lognormal(0, 0.07))
    sign = np.where(rng.random(size) < own.uniform(0.2, 0.45), -1, 1)
    return pd.DataFrame({
        "Buchung": rng.permutation(size) + 5000 * day,
        "Datum": times(rng, day, size, "%d.%m.%Y", days=6),
        "Konto": rng.choice([1200, 1400, 1600, 4400, 4930, 8400], size),
        "Betrag": (sign * rng.lognormal(5, 1.2, size)).round(2),
        "Kurs": rng.normal(1.1 + own.normal(0, 0.004, 400).cumsum()[day], 0.002, size).round(4),
        "Spesen": rng.uniform(1, 25, size).round(2),
        "Art": pick(rng, "SEPA KARTE BAR SCHECK", size, 0.3),
        "Zweck": sentences(rng, size, 4),
    })  # fmt: skip


def clinic(own: Generator, rng: Generator, day: int) -> pd.DataFrame:
    """Twenty-odd visits a day."""
    size = int(rng.integers(18, 34))
    return pd.DataFrame({
        "visit": [f"V{26000 + 50 * day + n}" for n in range(size)],
        "date": times(rng, day, size, "%Y-%m-%d"),
        "age": rng.integers(0, 95, size),
        "sex": rng.choice(["F", "M"], size),
        "height_cm": rng.normal(170, 10, size).round(),
        "body_temp": blanks(rng, rng.normal(36.9, 0.5, size).round(1), 0.05),
        "charge": rng.gamma(8, own.uniform(8, 20), size).round(2),
        "outcome": pick(rng, "home referred admitted", size, 0.3),
    })  # fmt: skip


UNSEEN = {
    "meters": Feed(meters, "tariff", ("kwh", "volts", "tariff"), "quality", ("meter", "quality")),
    "requests": Feed(requests, "cost", ("bytes", "ms", "cost"), "response", ("method", "path", "referrer")),
    "catalogue": Feed(catalogue, "unit_price", ("unit_price", "total"), "shipping", ("sku", "shipping", "gift_note")),
    "ledger": Feed(ledger, "Spesen", ("Betrag", "Spesen"), "Art", ("Art", "Zweck")),
    "clinic": Feed(clinic, "charge", ("charge", "height_cm", "body_temp"), "outcome", ("visit", "sex", "outcome")),
}
