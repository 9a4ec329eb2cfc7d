import pytest

import topospectra as ts


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dirceted": True}, "'dirceted'; did you mean 'directed'"),
        ({"engine": "sprak"}, "'sprak'"),
        ({"format": "xlsx"}, "'xlsx'"),
        ({"threads": 0}, "--threads"),
        ({"seed": -1}, "--seed"),
    ],
)
def test_a_wrong_option_is_named(write, options, message):
    with pytest.raises(ts.UsageError, match=message):
        ts.stress(write("1 2\n"), **options)


def test_reading_options_are_not_ignored_on_a_graph(write):
    with pytest.raises(ts.UsageError, match="--directed applies to files"):
        ts.pagerank(ts.read(write("1 2\n")), directed=True)


def test_unweighted(write):
    path = write("1 2 9\n1 3 1\n")
    plain = ts.pagerank(write("1 2\n1 3\n"))["pagerank"]
    assert ts.pagerank(path, unweighted=True)["pagerank"] == plain != ts.pagerank(path)["pagerank"]
