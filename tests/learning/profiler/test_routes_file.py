import pytest

from blobgate.learning.profiler.routes_file import with_route


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize(
    "text",
    [
        "# top\nroutes:\n    -   match: a  # one\n        suite: a\n        # two\n\n# three\nignore: [x]",
        "ignore: [x]  # one\r\nroutes:\r\n-\r\n  match: a\r\n  suite: a\r\n",
        "\ufeff---\nroutes:\n  - {match: a, suite: a}  # one\n...\n",
        "routes:\n  - match: a\n    suite: a\n    notify:\n      - json://localhost  # one",
        "# top\nroutes: [{match: a, suite: a}]  # one\n",
        '{"routes": [{"match": "a", "suite": "a"}]}',
    ],
)
def test_any_layout_keeps_its_comments(text, place):
    edited = with_route(text.encode(), {"match": "b #*", "checkpoint": "2027"}, place).decode()
    assert all(comment in edited for comment in ("# top", "# one", "# two", "# three") if comment in text)
    assert "b #*" in edited and ("\r\n" not in text or edited.count("\n") == edited.count("\r\n"))
