import gzip
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import psutil
import pytest

from blobgate import Outage
from blobgate.result import Arrival
from blobgate.rules import Limits, Plugins, Route, Rules, Suite, parse_check
from blobgate.rules.checkpoints import Checkpoint
from blobgate.runners.isolated.admission import Ticket, next_admitted
from blobgate.runners.isolated.checker import MB, Checker
from tests.service.service_rig import BAD, GOOD, check, qty

LARGE = GOOD + b"3,4\n" * 2_500_000 + b"4,0\n"


def judge(checker, content, name="a.csv", checks=None, plugin=None, **limits):
    suite = Suite("s", tuple(parse_check(entry, "s") for entry in checks or [qty()]))
    plugins = Plugins(((plugin.name, plugin.read_bytes()),)) if plugin else Plugins()
    rules = Rules(Route(match="*", suite="s"), Checkpoint((suite,)), limits=Limits(**limits), plugins=plugins)
    stream = io.BytesIO(content) if isinstance(content, bytes) else content
    arrival = Arrival(run_id="r", validated_at=datetime.now(UTC), file=name, size=stream.seek(0, io.SEEK_END))
    return checker.check(stream, arrival, rules)


def cause(result):
    [problem] = result.problems
    assert result.status == "error"
    return f"{problem.code}: {problem.message}"


@pytest.fixture(scope="module")
def checker():
    with Checker(workers=2) as warm:
        yield warm


@pytest.fixture(scope="module")
def capped():
    with Checker(workers=2, memory=700 * MB) as checker:
        yield checker


@pytest.fixture
def plugin(tmp_path):
    def write(code):
        (tmp_path / "plugin.py").write_text(code)
        return tmp_path / "plugin.py"

    return write


def test_a_runaway_regex_is_stopped_while_its_neighbours_go_on(checker):
    runaway = check("column_values_to_match_regex", column="s", regex=r"^(?=\w)(\w+\s?)+\1$")
    with ThreadPoolExecutor(1) as pool:
        stuck = pool.submit(judge, checker, b"s\n" + b"a" * 60 + b"!\n", checks=[runaway], max_seconds=1)
        assert [judge(checker, content).status for content in (GOOD, BAD)] == ["passed", "failed"]
    assert cause(stuck.result()).startswith("limit: Checking took longer than the limit of 1 seconds")


def test_a_crash_is_that_files_error_and_what_the_child_prints_goes_nowhere(checker, plugin, capfd):
    crash = plugin("import os, sys\nprint('cell', flush=True)\nprint('cell', file=sys.stderr)\nos._exit(7)")
    assert "crash: The process that checked the file crashed (exit code 7)" in cause(judge(checker, GOOD, plugin=crash))
    assert judge(checker, GOOD).success
    assert capfd.readouterr() == ("", "")


def test_running_out_of_memory_is_that_files_error(capped, plugin):
    hog = plugin("import time\nheld = [b'x' * 2**20 for _ in range(900)]\ntime.sleep(60)")
    with ThreadPoolExecutor(1) as pool:
        greedy = pool.submit(judge, capped, GOOD, plugin=hog)
        assert judge(capped, BAD).status == "failed"
    assert cause(greedy.result()).startswith("limit: Checking ran out of memory, with 700 MB")


def bomb():
    return gzip.compress(b"id,qty\n") + gzip.compress(b"1,1\n" * 2**22) * 200


@pytest.mark.parametrize(
    ("name", "content", "limits", "named"),
    [
        ("a.csv", lambda: GOOD, {"max_bytes": 5}, "max_bytes"),
        ("a.csv.gz", bomb, {"max_unpacked_bytes": 20_000_000}, "max_unpacked_bytes"),
        ("a.csv", lambda: b"qty," + b",".join(b"c%d" % n for n in range(10**6)) + b"\n1\n", {}, "max_columns"),
        ("a.csv", lambda: b"id,qty\n" + b"x" * 100_000_000 + b",1\n", {}, "max_cell_bytes"),
        ("a.json", lambda: b'[{"qty": ' + b"[" * 10**6 + b"]" * 10**6 + b"}]", {}, "max_depth"),
        ("a.xml", lambda: b"<a>" * 10**6 + b"</a>" * 10**6, {}, "max_depth"),
    ],
)
def test_each_limit_holds_under_a_memory_cap(capped, name, content, limits, named):
    assert named in cause(judge(capped, content(), name, **limits))


def test_a_large_file_is_streamed_by_a_child_that_stays_warm(checker):
    judge(checker, GOOD)
    before = psutil.Process().children()
    result = judge(checker, LARGE)
    assert (result.rows, result.problems[0].lines) == (2_500_003, [2_500_004])
    assert psutil.Process().children() == before


def test_a_read_that_fails_is_raised_and_is_no_verdict(checker):
    class Broken(io.BytesIO):
        def read(self, size=-1):
            if self.tell():
                raise Outage("away")
            return super().read(size)

    with pytest.raises(Outage, match="away"):
        judge(checker, Broken(LARGE))


def test_a_file_that_needs_all_the_memory_runs_alone_and_holds_no_small_file_back():
    checker, order = Checker(workers=3, memory=1000 * MB), []

    def run(label, need):
        with checker._admitted(need * MB, Rules()):
            order.append((label, len(checker._busy)))

    with checker, checker._admitted(300 * MB, Rules()):
        run("beside", 300)
        large = threading.Thread(target=run, args=("large", 1000))
        large.start()
        while not checker._waiting:
            large.join(0.001)
        run("small", 300)
    with checker:
        large.join()
    assert order == [("beside", 2), ("small", 2), ("large", 1)]


def test_small_files_do_not_pass_a_large_one_for_ever():
    large, small = Ticket(1000), Ticket(300)
    assert next_admitted([large, small], free_memory=700) is small
    large.since -= 3600
    assert next_admitted([large, small], free_memory=700) is None


def test_the_child_that_was_warmed_up_is_the_one_that_checks():
    before = set(psutil.Process().children())
    with Checker(workers=2) as checker:
        checker.warm_up()
        checker.warm_up()
        [child] = set(psutil.Process().children()) - before
        assert judge(checker, GOOD).success
        assert set(psutil.Process().children()) - before == {child}
