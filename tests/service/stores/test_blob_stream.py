import hashlib
import io
import random
import threading
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blobgate.runners.isolated import seekable
from blobgate.service.stores import source

BLOCK = 1024


def test_a_blob_stream_reads_like_the_bytes_it_stands_for(rig, monkeypatch):
    for module in (source, seekable):
        monkeypatch.setattr(module, "BLOCK", 16)
    content = bytes(range(250))
    version = source.Version(rig.put("a", content), len(content), rig.now())

    @given(st.lists(st.tuples(st.integers(0, 260), st.integers(0, 60)), max_size=3))
    def reads_alike(reads):
        for start, length in reads:
            stream.seek(start)
            assert stream.read(length) == content[start : start + length]
        assert len(stream.raw._blocks) <= 4

    with io.BufferedReader(source.BlobStream(rig.cloud.data.get_blob_client("a"), version), 4) as stream:
        assert stream.read() == content
        reads_alike()


class Blob:
    """A blob of 20 blocks on Azurite, with a list of the ranges that were downloaded."""

    def __init__(self, rig):
        self.content = random.Random(0).randbytes(20 * BLOCK)
        self.version = source.Version(rig.put("a", self.content), len(self.content), rig.now())
        self.client = rig.cloud.data.get_blob_client("a")
        self.ranges = []
        self.asked = threading.Condition()

    def download_blob(self, start, length, **options):
        with self.asked:
            self.ranges.append(range(start, start + length))
            self.asked.notify_all()
        return self.client.download_blob(start, length, **options)

    def read(self, stream, start, length):
        stream.seek(start)
        assert stream.read(length) == self.content[start : start + length]

    def blocks_asked_for(self, count):
        with self.asked:
            assert self.asked.wait_for(lambda: len(self.ranges) >= count, timeout=30)
            return sorted(each.start // BLOCK for each in self.ranges)


@pytest.fixture
def blob(rig, monkeypatch):
    for module in (source, seekable):
        monkeypatch.setattr(module, "BLOCK", BLOCK)
    monkeypatch.setattr(source, "_SLACK_BYTES", 0)
    return Blob(rig)


def test_the_next_part_is_fetched_unasked_and_two_parts_are_held(blob):
    with source.BlobStream(blob, blob.version) as stream:
        for number in range(18):
            blob.read(stream, number * BLOCK, BLOCK)
            assert blob.blocks_asked_for(number + 3) == list(range(number + 3))
            assert len(stream._blocks) <= 4


def test_a_second_pass_is_fetched_ahead_too(blob):
    with source.BlobStream(blob, blob.version) as stream:
        stream.sha256()
        blob.ranges.clear()
        for number in range(2):
            blob.read(stream, number * BLOCK, BLOCK)
        assert blob.blocks_asked_for(4) == [0, 1, 2, 3]


def test_reading_a_footer_and_one_column_downloads_no_other_block_twice(blob):
    with source.BlobStream(blob, blob.version) as stream:
        blob.read(stream, 20 * BLOCK - 8, 8)
        assert blob.blocks_asked_for(1) == [19]
        for row_group in range(0, 20, 5):
            blob.read(stream, (row_group + 1) * BLOCK, 100)
        assert stream.sha256() == hashlib.sha256(blob.content).hexdigest()
    assert blob.blocks_asked_for(21) == [*range(20), 19]


def test_going_to_and_fro_between_columns_downloads_no_byte_more_than_twice(blob):
    with source.BlobStream(blob, blob.version) as stream:
        for batch in range(8):
            for column in range(10):
                blob.read(stream, column * 2 * BLOCK + batch * BLOCK // 4, BLOCK // 4)
        assert stream.sha256() == hashlib.sha256(blob.content).hexdigest()
    assert max(Counter(place for each in blob.ranges for place in each).values()) == 2
