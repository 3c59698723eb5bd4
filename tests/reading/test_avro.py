import io
import json
from datetime import UTC, date, datetime
from decimal import Decimal

import fastavro
import pytest

from tests.judging import as_if_large, codes, expect, found, split_files, verdict

CAPTURE = {
    "SequenceNumber": "long",
    "EnqueuedTimeUtc": "string",
    "Properties": {"type": "map", "values": ["long", "double", "string", "bytes", "null"]},
    "Body": ["null", "bytes"],
}
WARM = expect("column_values_to_be_between", "Body.temperature", min_value=0, max_value=40)


def avro(fields, records, **options):
    schema = {
        "type": "record",
        "name": "Row",
        "fields": [{"name": name, "type": kind} for name, kind in fields.items()],
    }
    fastavro.writer(sink := io.BytesIO(), schema, records, **options)
    return sink.getvalue()


def captured(bodies, **options):
    event = {"EnqueuedTimeUtc": "1/15/2027 3:05:00 PM", "Properties": {"site": "north"}}
    return avro(CAPTURE, [event | {"SequenceNumber": n, "Body": body} for n, body in enumerate(bodies)], **options)


def reading(temperature):
    return json.dumps({"temperature": temperature}).encode()


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"])
@pytest.mark.parametrize("part_bytes", [100, 1 << 20])
def test_captured_events_are_checked_inside_their_bodies(codec, part_bytes):
    bodies = [reading(20.5), reading(99), b"not JSON", None, b"\xff", b"[{}]", reading(-1)]
    checks = [
        WARM,
        expect("column_values_to_be_in_set", "Properties.site", value_set=["north"]),
        expect("column_values_to_be_between", "EnqueuedTimeUtc", min_value="2027-01-15", max_value="2027-01-15"),
    ]
    with as_if_large(part_bytes):
        result = verdict(captured(bodies, codec=codec, sync_interval=120), *checks, name="00.avro")
    assert (result.rows, found(result)) == (7, [("format", [3, 5, 6]), ("expectation", [2, 7])])


def test_a_body_that_no_check_looks_into_is_text():
    check = expect("column_values_to_match_regex", "Body", regex="^é")
    assert found(verdict(captured(["é".encode(), b"e"]), check, name="a.avro")) == [("expectation", [2])]


def test_logical_types_are_what_they_stand_for():
    fields = {
        "at": {"type": "long", "logicalType": "timestamp-millis"},
        "day": {"type": "int", "logicalType": "date"},
        "price": {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2},
    }
    rows = [
        {"at": datetime(2027, 1, n, tzinfo=UTC), "day": date(2027, 1, n), "price": Decimal("0.10")} for n in (1, 2, 9)
    ]
    checks = [expect("column_values_to_be_between", name, max_value="2027-01-02") for name in ("at", "day")]
    checks.append(expect("column_sum_to_be_between", "price", min_value=0.3, max_value=0.3))
    assert found(verdict(avro(fields, rows), *checks, name="a.avro")) == [("expectation", [3])] * 2


def test_a_window_with_no_events_passes_only_where_that_is_allowed():
    assert codes(verdict(captured([]), WARM, name="a.avro")) == ["empty"]
    assert verdict(captured([]), WARM, name="a.avro", read={"allow_empty": True}).success


def test_a_file_that_is_cut_inside_a_block_never_passes():
    whole = captured([reading(20)] * 5)
    for size in range(len(captured([])) + 1, len(whole)):
        assert codes(verdict(whole[:size], WARM, name="a.avro")) == ["format"], size


def test_the_limit_counts_unpacked_bytes():
    content = captured([reading(20)] * 1000, codec="deflate")
    assert codes(verdict(content, WARM, name="a.avro", limits={"max_unpacked_bytes": 2 * len(content)})) == ["limit"]


def test_split_writes_json_lines():
    files = split_files(captured([reading(20), reading(99)]), WARM, name="a.avro")
    bodies = {name: json.loads(json.loads(content)["Body"]) for name, content in files.items()}
    assert bodies == {"good.jsonl": {"temperature": 20}, "bad.jsonl": {"temperature": 99}}
