"""What a query for pandas asks of a file, told from its syntax alone."""

import ast
import copy
import re

from blobgate.catalogue import ColumnUse
from blobgate.checks.arguments import as_moment, is_date, use_for

QUOTED = r""""[^"]*"|'[^']*'"""
# What pandas reads otherwise than Python does. Quoted text is matched too, so that nothing is found inside it.
_PANDAS_TOKEN = re.compile(f"`(?P<column>(?:[^`]|``)*)`|{QUOTED}|[&|]")
# pandas gives these the precedence of the words.
_OPERATOR_WORDS = {"&": " and ", "|": " or "}
_ORDER = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
# Where a condition names a column twice, the use that says most about it counts.
_VAGUENESS = {ColumnUse.PRESENCE: 2, ColumnUse.ORDER: 1, ColumnUse.NATURAL: 1}
_ACCESSORS = {"str": ColumnUse.TEXT, "dt": ColumnUse.DATE}
_ARITHMETIC = ("abs", "round", "sum", "mean", "median", "std", "quantile")
_ABOUT_PRESENCE = ("isnull", "notnull", "isna", "notna")
_ROW_BY_ROW = (*_ABOUT_PRESENCE, *_ACCESSORS, "isin", "between", "abs", "round", "eq", "ne", "lt", "le", "gt", "ge")


class Query:
    """A query as a tree of Python, in which each name in backticks has an alias."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._columns_by_alias: dict[str, str] = {}
        self._tree = ast.parse(_PANDAS_TOKEN.sub(self._as_python, text).strip(), mode="eval")

    def _as_python(self, token: re.Match[str]) -> str:
        if token["column"] is None:
            return _OPERATOR_WORDS.get(token[0], token[0])
        alias = f"_column_{len(self._columns_by_alias)}"
        self._columns_by_alias[alias] = token["column"].replace("``", "`")
        return alias

    def column_uses(self) -> dict[str, ColumnUse]:
        """Each column that the query names, taken for whatever it is compared with."""
        uses: dict[str, ColumnUse] = {}
        for parent in ast.walk(self._tree):
            for identifier in _columns_in(parent):
                name = self._columns_by_alias.get(identifier, identifier)
                use = self._use_in(parent)
                if name not in uses or _VAGUENESS.get(use, 0) < _VAGUENESS.get(uses[name], 0):
                    uses[name] = use
        if not uses:
            raise ValueError("it names no column")
        return uses

    def _use_in(self, parent: ast.AST) -> ColumnUse:
        if isinstance(parent, ast.Attribute):
            return self._use_by_method(parent)
        if isinstance(parent, ast.Compare):
            return _compared_with(parent, ordered=isinstance(parent.ops[0], _ORDER))
        if isinstance(parent, ast.BinOp | ast.Call):
            return ColumnUse.NUMBER
        return ColumnUse.BOOLEAN

    def _use_by_method(self, method: ast.Attribute) -> ColumnUse:
        if method.attr in _ABOUT_PRESENCE:
            return ColumnUse.PRESENCE
        if method.attr in _ARITHMETIC:
            return ColumnUse.NUMBER
        if method.attr in _ACCESSORS:
            return _ACCESSORS[method.attr]
        calls = (node for node in ast.walk(self._tree) if isinstance(node, ast.Call) and node.func is method)
        return _compared_with(next(calls, method), ordered=method.attr != "isin")

    def reads_other_rows(self) -> bool:
        return any(map(_reads_other_rows, ast.walk(self._tree)))

    def with_times(self) -> str:
        """The query with its dates as times. To pandas, no time equals the text "2027-01-31"."""
        tree = copy.deepcopy(self._tree)
        for node in ast.walk(tree):
            compares = isinstance(node, ast.Compare) or _method_called(node) in ("isin", "between")
            if compares and _compared_with(node, ordered=False) is ColumnUse.DATE:
                _ConstantsToTimes().generic_visit(node)
        return re.sub(r"_column_\d+", self._in_backticks, ast.unparse(tree))

    def _in_backticks(self, alias: re.Match[str]) -> str:
        escaped = self._columns_by_alias[alias[0]].replace("`", "``")
        return f"`{escaped}`"


class _ConstantsToTimes(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Name(f"@Timestamp({as_moment(node.value).isoformat()!r})")


def _columns_in(parent: ast.AST) -> list[str]:
    """The names right below a node, but for that of a function that it calls."""
    called = parent.func if isinstance(parent, ast.Call) else None
    return [node.id for node in ast.iter_child_nodes(parent) if isinstance(node, ast.Name) and node is not called]


def _compared_with(node: ast.AST, ordered: bool) -> ColumnUse:
    values = [inner.value for inner in ast.walk(node) if isinstance(inner, ast.Constant)]
    if not values:
        return ColumnUse.ORDER if ordered else ColumnUse.NATURAL
    if all(map(is_date, values)):
        return ColumnUse.DATE
    return use_for(values)


def _reads_other_rows(node: ast.AST) -> bool:
    """Any method that is not known to go row by row, a test against a column's values, or a cell picked by place."""
    if isinstance(node, ast.Attribute):
        if _is_accessor(node.value):
            return node.attr == "cat"
        return node.attr not in _ROW_BY_ROW
    if isinstance(node, ast.Subscript):
        return not _is_accessor(node.value)
    if isinstance(node, ast.Compare) and any(isinstance(test, ast.In | ast.NotIn) for test in node.ops):
        return any(map(_names_a_column, node.comparators))
    if isinstance(node, ast.Call) and _method_called(node) == "isin":
        return any(map(_names_a_column, [*node.args, *node.keywords]))
    return False


def _method_called(node: ast.AST) -> str | None:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.attr
    return None


def _is_accessor(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and node.attr in _ACCESSORS


def _names_a_column(node: ast.AST) -> bool:
    return any(isinstance(inner, ast.Name) for inner in ast.walk(node))
