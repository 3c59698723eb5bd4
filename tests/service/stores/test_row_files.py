import random

import pytest

from blobgate.service.stores.rows import RowFiles

MB = 2**20


def write_in_pieces(rows, name, content):
    for start in range(0, len(content), MB):
        rows.write(name, content[start : start + MB])


@pytest.mark.parametrize(("size", "blocks"), [(8 * MB, 2), (21 * MB + 7, 6)])
def test_a_split_file_of_several_blocks_is_uploaded_whole_and_shows_only_then(rig, size, blocks):
    good = random.Random(0).randbytes(size)
    with RowFiles(rig.cloud.runs, "run") as rows:
        rows.write("bad.csv", b"id,qty\n")
        write_in_pieces(rows, "good.csv", good)
        rows.write("bad.csv", b"2,0\n")
        assert rig.names("runs", "run/") == []
        rows.commit()

    committed, _ = rig.cloud.runs.get_blob_client("run/good.csv").get_block_list()
    assert len(committed) == blocks
    assert rig.read("runs", "run/good.csv") == good
    assert rig.read("runs", "run/bad.csv") == b"id,qty\n2,0\n"


def test_rows_that_were_discarded_are_not_in_the_file(rig):
    kept = b"k" * 5 * MB
    with RowFiles(rig.cloud.runs, "run") as rows:
        write_in_pieces(rows, "good.csv", b"d" * 9 * MB)
        rows.discard()
        write_in_pieces(rows, "good.csv", kept)
        rows.commit()
    assert rig.read("runs", "run/good.csv") == kept
