import io

from hypothesis import given
from hypothesis import strategies as st

from blobgate.runners.isolated import seekable
from blobgate.service.stores import source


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
        assert len(stream.raw._blocks) <= 8

    with io.BufferedReader(source.BlobStream(rig.cloud.data.get_blob_client("a"), version), 4) as stream:
        assert stream.read() == content
        reads_alike()
