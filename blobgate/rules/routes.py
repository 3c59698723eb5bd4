"""routes.yml: which rules judge which file, and what happens to it afterwards."""

import re
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from blobgate.errors import RulesError
from blobgate.result import Severity
from blobgate.rules.documents import parse_document
from blobgate.rules.patterns import SlowRegex, glob_clue, glob_matches, regex_clue, regex_groups
from blobgate.rules.suggestions import suggestion

Format = Literal["csv", "fwf", "parquet", "feather", "orc", "avro", "json", "jsonl", "xml", "excel", "ods"]
_FORMAT_NAMES = {"tsv": "csv", "xlsx": "excel", "xls": "excel", "ndjson": "jsonl", "arrow": "feather"}
_OWN_CONTAINERS = {"data": "is the watched container", "output": "holds results", "runs": "holds the history"}


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"`{key}` is not a known key.{suggestion(key, cls.model_fields)}")
        return given

    def _one_of(self, first: str, second: str) -> None:
        if (getattr(self, first) is None) == (getattr(self, second) is None):
            raise ValueError(f"give either `{first}` or `{second}`.")


class ReadOptions(_Section):
    """How to read a file. Each option settles something that is otherwise worked out or refused."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    format: Format | None = Field(default=None, description="By default, from the extension.")
    sep: str | None = Field(default=None, description="One ASCII character.")
    encoding: str = "utf-8"
    columns: list[str] | None = Field(default=None, min_length=1, description="The names, for a file with no header.")
    widths: list[PositiveInt] | None = Field(
        default=None, min_length=1, description="Of each field of a fixed-width file."
    )
    header_row: int | None = Field(default=None, ge=1, le=10_000, description="The header's line or sheet row.")
    multiline: bool | None = Field(default=None, description="Whether a quoted cell may run over several lines.")
    sheet: str | None = None
    records: list[str] | None = Field(
        default=None, min_length=1, description="The paths of the records in JSON or XML, such as data/items."
    )
    decimal: Literal[".", ","] | None = None
    thousands: Literal[".", ",", " ", "'", ""] | None = None
    date_format: str | None = Field(default=None, description="strftime codes, such as %d/%m/%Y.")
    null_values: list[str] | None = Field(default=None, description="Replaces the words that mean missing.")
    total_row: Literal["skip", "keep"] | None = Field(default=None, description="For rows that add up others.")
    trim: bool = Field(default=False, description="Drop the spaces around each cell.")
    allow_empty: bool = Field(default=False, description="Accept a file with no data rows.")
    strict: bool = Field(default=False, description="Fail a file for anything that would be tolerated and noted.")

    @field_validator("format", mode="before", json_schema_input_type=Literal[Format, *_FORMAT_NAMES] | None)
    @classmethod
    def _format_by_any_name(cls, name: Any) -> Any:
        return _FORMAT_NAMES.get(name.lower(), name.lower()) if isinstance(name, str) else name

    @field_validator("records", mode="before", json_schema_input_type=list[str] | str | None)
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("sep")
    @classmethod
    def _one_character(cls, sep: str | None) -> str | None:
        sep = "\t" if sep in ("\\t", "tab") else sep
        if sep is not None and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0'):
            raise ValueError("must be one ASCII character, and not a quote or a line end.")
        return sep

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError(f"`{name}` is not an encoding that Python knows. Try cp1252 or utf-16.") from None
        return name

    @field_validator("date_format")
    @classmethod
    def _usable_date_format(cls, spelling: str | None) -> str | None:
        if spelling is not None:
            try:
                datetime.strptime(datetime(2027, 1, 31, tzinfo=UTC).strftime(spelling), spelling)
            except (ValueError, re.error):
                raise ValueError("must be written in strftime codes, such as %d/%m/%Y.") from None
            if "%" not in spelling:
                raise ValueError("must be written in strftime codes, such as %d/%m/%Y.")
        return spelling

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.decimal is not None and self.decimal == self.thousands:
            raise ValueError("`decimal` and `thousands` must differ.")
        if self.columns and len(set(self.columns)) < len(self.columns):
            raise ValueError("`columns` gives a name twice.")
        if self.columns and self.header_row:
            raise ValueError("give either `columns` or `header_row`.")
        if self.columns and self.widths and len(self.columns) != len(self.widths):
            raise ValueError("`columns` and `widths` must have as many entries.")
        if self.widths and self.format not in (None, "fwf"):
            raise ValueError("`widths` is only for the `format` fwf.")
        return self


def _destination(place: str) -> str:
    container = place.strip("/").partition("/")[0]
    if container in _OWN_CONTAINERS:
        raise ValueError(f"`{container}` {_OWN_CONTAINERS[container]}. Name another container.")
    if not re.fullmatch(r"(?=.{3,63}$)[a-z0-9]+(-[a-z0-9]+)*", container):
        raise ValueError("must start with a container name: 3 to 63 small letters, digits and single hyphens.")
    if {".", "..", ""} & set(place.strip("/").split("/")) or "\\" in place:
        raise ValueError("must be a plain path, such as clean/orders.")
    return place.strip("/")


Destination = Annotated[str, AfterValidator(_destination), Field(description="A container, or container/folder.")]


class Transfer(_Section):
    """Where a checked file goes."""

    copy_to: Destination | None = None
    move_to: Destination | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        self._one_of("copy_to", "move_to")
        return self


class Notify(_Section):
    """Who is told. A level means that level and worse."""

    url: str = Field(description="An Apprise URL. ${NAME} stands for the setting of that name.")
    level: Literal["passed", "warned", "failed", "error"] = "failed"


class Drift(_Section):
    """Compare each file with the feed's recent accepted files."""

    severity: Severity = "warning"
    window: int = Field(default=30, ge=5, le=100, description="How many accepted files are remembered.")
    min_runs: int = Field(default=8, ge=3, le=100, description="Stay quiet until there are this many.")
    exclude: list[str] = Field(default=[], description="Columns that are not watched.")

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        if self.min_runs > self.window:
            raise ValueError("`min_runs` must not exceed `window`.")
        return self


class Expect(_Section):
    """When files are due."""

    cron: str
    timezone: str = "UTC"
    grace_minutes: int = Field(default=60, ge=0)

    @model_validator(mode="after")
    def _usable(self) -> Self:
        try:
            CronSim(self.cron, datetime.now(ZoneInfo(self.timezone)))
        except CronSimError as error:
            raise ValueError(f"`cron` is not a cron schedule: {error}.") from None
        except (KeyError, ValueError, OSError):
            raise ValueError("`timezone` must be a name such as Europe/Amsterdam.") from None
        return self


class Route(_Section):
    """One feed."""

    match: str | None = Field(
        default=None, description='A glob, in any letter case. Without "/" it matches in any folder.'
    )
    regex: str | None = Field(default=None, description="Must match the whole name. Named groups become parameters.")
    checkpoint: str | None = None
    suite: str | None = None
    name: str | None = Field(default=None, description="The feed's name. By default that of its checkpoint or suite.")
    parameters: dict[str, Any] = Field(default={}, description="Values for $PARAMETER in the suites.")
    read: ReadOptions = ReadOptions()
    show_values: bool = Field(default=False, description="Cell values may appear on the website and in alerts.")
    split: bool = Field(default=False, description="Also write the good and the bad rows as two files.")
    on_pass: Transfer | None = None
    on_fail: Transfer | None = None
    notify: list[Notify] = []
    drift: Drift | None = None
    expect: Expect | None = None

    @field_validator("drift", mode="before", json_schema_input_type=Drift | bool | None)
    @classmethod
    def _switch(cls, given: Any) -> Any:
        return {} if given is True or given is None else None if given is False else given

    @field_validator("notify", mode="before", json_schema_input_type=list[Notify | str] | Notify | str)
    @classmethod
    def _bare_urls(cls, given: Any) -> Any:
        entries = given if isinstance(given, list) else [given]
        return [{"url": entry} if isinstance(entry, str) else entry for entry in entries]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        self._one_of("match", "regex")
        self._one_of("checkpoint", "suite")
        try:
            re.compile(self.regex or "")
        except re.error as error:
            raise ValueError(f"`regex` does not compile: {error}.") from None
        return self

    @property
    def feed(self) -> str:
        return self.name or self.checkpoint or self.suite or ""

    def groups(self, name: str) -> dict[str, str] | None:
        """The parameters that the file name gives, or None where the route does not match it. Raises SlowRegex."""
        if self.regex is None:
            return {} if glob_matches(self.match or "", name) else None
        return regex_groups(self.regex, name)

    @property
    def clue(self) -> str:
        """Text that every name of this route holds once its case is folded. Looking for it is quicker than matching."""
        if self.regex is None:
            return glob_clue(self.match or "")
        return regex_clue(self.regex)


class Limits(_Section):
    """A file past one of these gets the status `error`."""

    max_bytes: PositiveInt = 10_000_000_000
    max_unpacked_bytes: PositiveInt = 20_000_000_000
    max_workbook_bytes: PositiveInt = Field(default=200_000_000, description="Unpacked, as a workbook is held whole.")
    max_held_bytes: PositiveInt = Field(default=400_000_000, description="Of the cells that a check needs all at once.")
    max_columns: PositiveInt = 20_000
    max_cell_bytes: PositiveInt = 10_000_000
    max_depth: int = Field(default=64, ge=1, le=200, description="Of nesting in JSON and XML.")
    max_seconds: PositiveFloat = 600


class Routing(_Section):
    """The whole of routes.yml. The first route that matches wins."""

    routes: list[Route]
    ignore: list[str] = Field(default=[], description="Globs of names that get no outcome at all.")
    limits: Limits = Limits()

    def ignores(self, name: str) -> bool:
        return any(glob_matches(pattern, name) for pattern in self.ignore)

    def find(self, name: str) -> tuple[Route, dict[str, str]] | None:
        """The name's route, and the parameters that the name gives. Raises SlowRegex."""
        folded = name.casefold()
        for clue, route in self._clues:
            if clue in folded and (groups := route.groups(name)) is not None:
                return route, groups
        return None

    def route_of(self, name: str) -> Route | None:
        """None also where a regex is too slow to tell, as such a file is judged by no route."""
        try:
            found = self.find(name)
        except SlowRegex:
            return None
        return found[0] if found else None

    @cached_property
    def _clues(self) -> list[tuple[str, Route]]:
        return [(route.clue, route) for route in self.routes]


@lru_cache(maxsize=8)
def parse_routing(content: bytes) -> Routing:
    try:
        return Routing.model_validate(parse_document("routes.yml", content))
    except ValidationError as error:
        raise RulesError(" ".join(f"routes.yml: {fault}" for fault in faults_of(error))) from None


def faults_of(error: ValidationError) -> list[str]:
    """pydantic's findings as sentences, without the offending input: it may be a secret."""
    faults = []
    for fault in error.errors():
        where = ".".join(str(step + 1) if isinstance(step, int) else step for step in fault["loc"])
        where = re.sub(r"^routes\.(\d+)\.?", r"route \1, ", where).removesuffix(", ")
        faults.append(f"{where}{': ' if where else ''}{fault['msg'].removeprefix('Value error, ').rstrip('.')}.")
    return [fault.replace("?.", "?") for fault in faults]
