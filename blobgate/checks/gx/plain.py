"""GX's results as strict JSON values."""

import math
from collections.abc import Callable
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd

from blobgate.result import cut_value


def plain(value: Any, text: Callable[[str], str] = cut_value) -> Any:
    """NaN and the infinities become null. Each text goes through `text`, which by default cuts a long one."""
    kind = type(value)
    if kind is str:
        return text(value)
    if kind is int or kind is bool or value is None:
        return value
    if isinstance(value, dict):
        return {str(key): plain(inner, text) for key, inner in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(inner, text) for inner in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.ndarray | pd.Series | pd.Index):
        return plain(list(value), text)
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    if value is pd.NaT or value is pd.NA:
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Enum):
        return plain(value.value)
    if hasattr(value, "__fields__"):  # a row condition
        return plain(value.dict(), text)
    return plain(value.item()) if isinstance(value, np.generic) else str(value)
