import pytest
from service_rig import BAD, GOOD, Cut, at, cut

from blobgate.service.stores import transfer


def test_the_copy_is_in_place_before_the_event_and_the_source_goes_last(rig, wire):
    rig.route(on_pass={"move_to": "clean/orders"}, on_fail={"copy_to": "quarantine"})
    then = []
    at(wire, "POST", "/api/events", lambda: then.extend(rig.names("clean") + rig.names("data")))
    rig.put("in/a %é+.csv", GOOD, metadata={"sender": "x"})
    rig.trigger("in/a %é+.csv")
    rig.arrive("b.csv", BAD)

    assert then == ["orders/in/a %é+.csv", "in/a %é+.csv"]
    assert [event["data"]["location"] for event in rig.events] == ["clean/orders/in/a %é+.csv", "quarantine/b.csv"]
    assert (rig.read("clean", then[0]), rig.read("quarantine", "b.csv"), rig.names("data")) == (GOOD, BAD, ["b.csv"])
    assert rig.cloud.account.get_blob_client("clean", then[0]).get_blob_properties().metadata["sender"] == "x"


def test_a_second_upload_overwrites_nothing_and_a_second_run_copies_nothing(rig):
    rig.route(on_pass={"copy_to": "clean"})
    first = rig.arrive("a.csv", GOOD)["location"]
    second = rig.arrive("a.csv", GOOD + b"3,3\n")["location"]
    rig.tell({"file": "data/a.csv", "force": True})

    assert first == "clean/a.csv" and second.startswith("clean/a.") and second.endswith(".csv")
    assert [rig.read(*place.split("/")) for place in (first, second)] == [GOOD, GOOD + b"3,3\n"]
    assert (rig.output("a.csv")["location"], len(rig.names("clean"))) == (second, 2)


@pytest.mark.parametrize("request_", [("HEAD", "/clean/"), ("PUT", "/clean/")])
def test_a_version_that_was_not_checked_is_never_copied(rig, wire, request_):
    rig.route(on_pass={"move_to": "clean"})
    rig.cloud.account.create_container("clean")
    at(wire, *request_, lambda: rig.put("a.csv", BAD))
    rig.put("a.csv", GOOD)
    rig.trigger("a.csv")
    assert (rig.names("clean"), rig.read("data", "a.csv"), rig.events[0]["data"]["location"]) == ([], BAD, None)


def test_a_move_does_not_delete_a_newer_upload(rig, wire):
    rig.route(on_pass={"move_to": "clean"})
    at(wire, "DELETE", "/data/", lambda: rig.put("a.csv", BAD))
    rig.arrive("a.csv", GOOD)
    assert (rig.read("clean", "a.csv"), rig.read("data", "a.csv")) == (GOOD, BAD)


def test_a_copy_that_downstream_has_taken_is_not_made_again(rig, wire):
    rig.route(on_pass={"move_to": "clean"})
    at(wire, "DELETE", "/data/", cut)
    with pytest.raises(Cut):
        rig.arrive("a.csv", GOOD)
    rig.cloud.account.get_blob_client("clean", "a.csv").delete_blob()
    rig.trigger("a.csv")
    assert (rig.names("clean"), rig.names("data"), len(rig.events)) == ([], [], 1)


def test_a_leased_file_is_copied_and_stays(rig, caplog):
    rig.route(on_pass={"move_to": "clean"})
    rig.put("a.csv", GOOD)
    rig.cloud.data.get_blob_client("a.csv").acquire_lease()
    rig.trigger("a.csv")
    assert (rig.names("clean"), rig.names("data"), rig.open_runs()) == (["a.csv"], ["a.csv"], [])
    assert "cannot be deleted" in caplog.text


def test_a_file_with_no_verdict_stays_where_it_is(rig):
    rig.route(on_fail={"move_to": "quarantine"}, limits={"max_bytes": 1})
    assert (rig.arrive("a.csv", BAD)["location"], rig.names("data")) == (None, ["a.csv"])


def test_a_pending_copy_is_waited_for_and_a_failed_one_is_made_again(rig, wire, monkeypatch):
    rig.route(on_pass={"move_to": "clean"})
    states, waits = ["pending", "failed"], []
    monkeypatch.setattr(transfer, "sleep", waits.append)

    def hook(request, send):
        response = send()
        if request.method == "HEAD" and "/clean/" in request.url and response.status_code == 200 and states:
            response.headers["x-ms-copy-status"] = states.pop(0)
        return response

    wire.hook = hook
    assert rig.arrive("a.csv", GOOD)["location"] == "clean/a.csv"
    assert (states, waits, rig.read("clean", "a.csv")) == ([], [1], GOOD)
    assert sum(request.method == "DELETE" and "/clean/" in request.url for request in wire.seen) == 1
