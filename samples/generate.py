"""Writes the sample feed: made-up taxi trips, one good month and one bad. The same bytes every time."""

import csv
import random
from datetime import datetime, timedelta
from pathlib import Path

ROWS = 1000


def trips(month: int) -> list[dict[str, object]]:
    chance = random.Random(month)
    rows = []
    for number, second in enumerate(sorted(chance.sample(range(27 * 86400), ROWS)), 1):
        pickup = datetime(2026, month, 1) + timedelta(seconds=second)
        miles = round(min(0.3 + chance.expovariate(0.4), 40), 1)
        fare = 3 + 2.5 * miles
        payment = chance.choices(["card", "cash", "voucher"], [70, 27, 3])[0]
        rows.append(
            {
                "trip_id": f"T{month:02}{number:05}",
                "pickup_at": pickup,
                "dropoff_at": pickup + timedelta(seconds=int(120 + miles * chance.uniform(150, 330))),
                "pickup_zone": f"{chance.randint(1, 263):03}",
                "passenger_count": chance.choices(range(1, 7), [68, 16, 6, 4, 4, 2])[0],
                "distance_miles": miles,
                "payment_type": payment,
                "fare": f"{fare:.2f}",
                "tip": f"{fare * chance.uniform(0.1, 0.25):.2f}" if payment == "card" else "",
            }
        )
    return rows


def damaged(rows: list[dict[str, object]]) -> list[dict[str, object]]:
    """What a new meter and a hand edit might do to a month."""
    chance = random.Random(0)
    for row in chance.sample(rows, 38):
        row["passenger_count"] = 0
    for row in chance.sample(rows, 3):
        row["payment_type"] = str(row["payment_type"]).upper()
    chance.choice(rows)["fare"] = "free"
    return rows


def write(folder: Path) -> None:
    for name, rows in {"trips_2026-01.csv": trips(1), "trips_2026-02.csv": damaged(trips(2))}.items():
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, rows[0], lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    write(Path(__file__).parent)
