"""From rules and a file's parts to an outcome for each check. GX decides what each expectation means."""

from blobgate.checks.compile import Compiled
from blobgate.checks.outcome import Outcome, suite_results
from blobgate.checks.plan import Plan, compile_rules, rule_faults
from blobgate.checks.run import Run, run_plan

__all__ = ["Compiled", "Outcome", "Plan", "Run", "compile_rules", "rule_faults", "run_plan", "suite_results"]
