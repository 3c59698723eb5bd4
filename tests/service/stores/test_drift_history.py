import json

from service_rig import BAD, GOOD, Summarizing, qty


def test_routes_that_share_a_suite_each_have_their_own_drift_history_through_edits(rig):
    def route(north):
        routes = [{"match": match, "suite": "orders", "drift": True} for match in (north, "south*")]
        rig.write("routes.yml", {"routes": routes})

    rig.cloud.checker = checker = Summarizing(rig.checker)
    route("north*")
    for name, rows in (("north1", 1), ("south1", 7), ("north2", 2), ("south2", 8)):
        rig.arrive(f"{name}.csv", b"id,qty\n" + b"3,7\n" * rows)
    route("n*.csv")
    rig.arrive("n3.csv", GOOD)
    assert checker.histories == [[], [], [1], [7], [1, 2]]


def test_drift_history_holds_each_accepted_version_once_and_stays_small(rig):
    rig.route(drift={"window": 5, "min_runs": 5})
    rig.cloud.checker = checker = Summarizing(rig.checker)
    for rows in range(1, 9):
        rig.arrive(f"{rows}.csv", b"id,qty\n" + b"3,7\n" * rows)
    rig.tell({"file": "data/8.csv", "force": True})
    rig.arrive("bad.csv", BAD)
    rig.suite(qty(2))
    rig.revalidate("8.csv")
    rig.revalidate("bad.csv")
    assert checker.histories[:3] == [[], [1], [1, 2]]
    first, forced, after_it, _, after_its_rejection = checker.histories[7:]
    assert first == forced == after_its_rejection == [3, 4, 5, 6, 7]
    assert after_it == [4, 5, 6, 7, 8]
    assert len(json.loads(rig.read("runs", *rig.names("runs", "_state/drift/")))) == 5
