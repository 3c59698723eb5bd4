"""The rules that the options of `validate` ask for."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from blobgate.cli.paths import project_of, require_file
from blobgate.cli.reading import read_options
from blobgate.errors import RulesError
from blobgate.rules import Config, Rules, Suite, parse_suite

_DEFAULT_CONFIG = Path("config")


@dataclass(frozen=True)
class RuleChoice:
    """Where the rules come from, and what the command line changes in them."""

    config: Path | None
    suite: Path | None
    auto: bool
    define: str | None
    exclude: list[str]
    read: list[str]

    @property
    def is_the_feeds_own(self) -> bool:
        return not (self.suite or self.auto or self.define or self.exclude or self.read)

    @cached_property
    def folder(self) -> Config | None:
        """The config folder whose routes apply, if any do."""
        if self.suite or self.auto:
            return None
        folder = self.config or _DEFAULT_CONFIG
        if folder.is_dir():
            return Config(folder)
        if self.define and not self.config:
            # With no config folder to add them to, the defined checks stand alone.
            return None
        raise RulesError(f"There is no folder {folder}. Give --config DIR, --suite FILE or --auto.")

    def rules(self, names: list[str], paths: list[Path]) -> list[Rules]:
        """The rules of each file."""
        if self.folder:
            return [self._adjusted(self.folder.rules_for(name)) for name in names]
        shared = self._adjusted(self._without_routes(names[0], paths))
        return [shared] * len(names)

    def _without_routes(self, first_name: str, paths: list[Path]) -> Rules:
        if self.suite:
            return _rules_in(self.suite)
        stem, _, _ = PurePosixPath(first_name).name.partition(".")
        name = stem or "suite"
        if not self.auto:
            return Rules.of(Suite(name, ()))
        from blobgate.learning import learn

        return Rules.of(learn(paths, name, self.exclude, read_options(self.read)))

    def _adjusted(self, rules: Rules) -> Rules:
        if rules.fault or not rules.route:
            return rules
        checkpoint = rules.checkpoint
        if self.define or self.exclude:
            checkpoint = replace(checkpoint, suites=self._merged(checkpoint.suites))
        route = rules.route.model_copy(update={"read": read_options(self.read, rules.route.read)})
        return replace(rules, route=route, checkpoint=checkpoint)

    def _merged(self, suites: tuple[Suite, ...]) -> tuple[Suite, ...]:
        """The defined checks go into the first suite alone, and replace their likes in every suite."""
        from blobgate.learning.define import merge, parse_defined

        defined = parse_defined(self.define) if self.define else []
        merged = [merge(suites[0], defined, self.exclude)]
        for suite in suites[1:]:
            checks = merge(suite, defined, self.exclude).checks
            merged.append(replace(suite, checks=tuple(check for check in checks if check not in defined)))
        left = tuple(suite for suite in merged if suite.checks)
        if not left:
            raise RulesError("No check is left, so every file would pass.")
        return left


def _rules_in(path: Path) -> Rules:
    """A suite inside a GX project may use that project's plugins."""
    require_file(path)
    suite = parse_suite(path.stem, str(path), path.read_bytes())
    project = project_of(path)
    return Rules.of(suite, plugins=Config(project).plugins() if project else None)
