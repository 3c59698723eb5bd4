"""Samples to learn from, made up or drawn at random."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from benchmarks.learning import FEEDS
from blobgate.learning import learn


def written(folder, *frames, suffix="csv"):
    paths = [folder / f"{number}.{suffix}" for number in range(len(frames))]
    writers = {"parquet": "to_parquet", "xlsx": "to_excel"}
    for path, frame in zip(paths, frames, strict=True):
        if isinstance(frame, str):
            path.write_text(frame)
        elif suffix == "jsonl":
            frame.to_json(path, orient="records", lines=True)
        else:
            getattr(frame, writers.get(suffix, "to_csv"))(path, index=False)
    return paths


def on(suite, column):
    return {check.kind.removeprefix("column_"): check for check in suite.checks if check.columns == [column]}


def learned(folder, feed, days=6):
    return learn(written(folder, *(FEEDS[feed].file(7, day) for day in range(days))), feed)


CELLS = [
    st.integers(-5, 5).map(str),
    st.integers(0, 10**20).map(str),
    st.floats(allow_nan=False).map(str),
    st.floats(0, 100).map("{:.2f}".format),
    st.integers(0, 2000).map("{:04d}".format),
    st.dates().map(str),
    st.dates().map("{:%d/%m/%Y}".format),
    st.from_regex(r"[A-C]{1,2}[-.\]\\ ][0-9]{2}", fullmatch=True),
    st.text("aB 1,.é\n-", max_size=6),
    *(
        st.sampled_from(few)
        for few in (["true", "False"], ["0"], ["0", "0.5"], ["1,5", "1.000"], ["a", "B"], ["01", "+2"])
    ),
]
ODD = st.sampled_from(["", " ", "NA", "None", "null", "x", " 1", "-0", "1e9", "0x1f", "inf", "2027-02-30"])


@st.composite
def feeds(draw):
    pools = [draw(st.lists(draw(st.sampled_from(CELLS)), min_size=1, max_size=30)) for _ in range(3)]
    pools = [pool * 3 + draw(st.lists(ODD, max_size=1)) for pool in pools]
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    sizes = draw(st.lists(st.sampled_from([1, 2, 9, 19, 20, 45, 260]), min_size=1, max_size=6))
    names = ["id", "b", "c"]
    return [
        pd.DataFrame({name: rng.choice(pool, size) for name, pool in zip(names, pools, strict=True)} | {"d": "x"})
        for size in sizes
    ]
