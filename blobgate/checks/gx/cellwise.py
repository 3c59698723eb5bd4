"""Whether a plugin judges each row by itself, and so gives the same verdict on a file in parts.

GX calls a check row-wise even where it compares a cell with its column's mean. So the plugin's condition is run on a
stand-in for a column, which allows only what pandas does cell by cell. Any other step fails on it.
"""

import dis
import inspect
import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from types import FunctionType, ModuleType
from typing import Any, NoReturn

import numpy as np

from blobgate.checks.gx.metrics import Metric, table_metrics

_SERIES_METHODS = {"abs", "between", "clip", "isna", "isnull", "notna", "notnull", "round", "where", "mask"}
_SERIES_METHODS |= {"eq", "ne", "lt", "le", "gt", "ge", "add", "sub", "mul", "div", "mod", "fillna"}
_TEXT_METHODS = {"contains", "match", "fullmatch", "startswith", "endswith", "len", "count", "slice", "get", "zfill"}
_TEXT_METHODS |= {"lower", "upper", "title", "casefold", "strip", "lstrip", "rstrip", "removeprefix", "removesuffix"}
_TEXT_METHODS |= {"replace", "isalnum", "isalpha", "isascii", "isdigit", "isdecimal", "isnumeric", "islower", "isupper"}
_DATE_FIELDS = {"year", "quarter", "month", "day", "hour", "minute", "second", "weekday", "dayofweek", "date", "time"}
_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
_OTHER_OPERATORS = ("eq", "ne", "lt", "le", "gt", "ge", "invert", "neg", "abs")
_CONSTANTS = (str, bytes, int, float, Decimal, date, frozenset, re.Pattern, type, ModuleType, type(None))


class _Cells:
    """A column of which nothing can be learned. `arguments` are the check's own, which are the same for each part."""

    def __init__(self, arguments: list[Any]) -> None:
        self._arguments = arguments
        # It stays set even if the plugin catches the error.
        self.refused = False

    def refuse(self, *given: Any, **named: Any) -> NoReturn:
        self.refused = True
        raise TypeError("This step may depend on other rows.")

    def step(self, *given: Any, **named: Any) -> "_Cells":
        if any(callable(value) and self._remembers(value) for value in (*given, *named.values())):
            self.refuse()
        return self

    map = apply = step
    __bool__ = __len__ = __iter__ = __getitem__ = __array__ = __array_function__ = refuse
    # `isinstance` asks for this.
    __class__ = property(refuse)

    def astype(self, kind: Any) -> "_Cells":
        return self

    def isin(self, values: Any) -> "_Cells":
        return self.refuse() if values is self else self

    def __getattr__(self, name: str) -> Callable[..., "_Cells"]:
        return self.step if name in _SERIES_METHODS else self.refuse()

    @property
    def str(self) -> "_Text":
        return _Text(self)

    @property
    def dt(self) -> "_Dates":
        return _Dates(self)

    def __array_ufunc__(self, function: np.ufunc, method: Any, *given: Any, **named: Any) -> "_Cells":
        return self if method == "__call__" and not function.signature else self.refuse()

    def _remembers(self, value: Any) -> bool:
        """Whether a function, or something that it refers to, could carry anything from one cell to the next."""
        if isinstance(value, _CONSTANTS) or any(value is argument for argument in self._arguments):
            return False
        if isinstance(value, tuple):
            return any(map(self._remembers, value))
        if inspect.ismethod(value) or inspect.isbuiltin(value):
            return self._remembers(value.__self__)
        if not isinstance(value, FunctionType):
            return not inspect.ismethoddescriptor(value)
        steps = dis.get_instructions(value)
        assigns_outside = any(
            step.opname == "STORE_DEREF" and step.argval in value.__code__.co_freevars for step in steps
        )
        held = [*inspect.getclosurevars(value).nonlocals.values(), *(value.__defaults__ or ())]
        return assigns_outside or any(map(self._remembers, held))


for _name in (*_ARITHMETIC, *_OTHER_OPERATORS, *(f"r{name}" for name in _ARITHMETIC)):
    setattr(_Cells, f"__{_name}__", _Cells.step)


class _Text:
    def __init__(self, cells: _Cells) -> None:
        self._cells = cells

    def __getattr__(self, name: str) -> Callable[..., _Cells]:
        return self._cells.step if name in _TEXT_METHODS else self._cells.refuse()

    def __getitem__(self, place: Any) -> _Cells:
        return self._cells

    __iter__ = None


class _Dates:
    def __init__(self, cells: _Cells) -> None:
        self._cells = cells

    def __getattr__(self, name: str) -> _Cells:
        return self._cells if name in _DATE_FIELDS else self._cells.refuse()


def is_cellwise(condition: Metric) -> bool:
    """False wherever that cannot be shown."""
    columns = {"column": 1, "column_A": 2}.get(condition.takes or "")
    if not condition.core or not columns or condition.needs.keys() - table_metrics().keys():
        return False
    arguments = condition.configuration.metric_value_kwargs
    cells = _Cells(list(arguments.values()))
    try:
        holding = condition.core(condition.owner, *[cells] * columns, **arguments, _metrics={})
    except Exception:
        return False
    return holding is cells and not cells.refused
