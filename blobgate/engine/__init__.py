"""The only code that imports Great Expectations. GX decides what each expectation means."""

from blobgate.engine.checks import Compiled
from blobgate.engine.evaluate import Outcome
from blobgate.engine.program import Program, compile_rules, rule_faults
from blobgate.engine.run import Run, run, suite_results

__all__ = ["Compiled", "Outcome", "Program", "Run", "compile_rules", "rule_faults", "run", "suite_results"]
