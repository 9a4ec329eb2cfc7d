import pyarrow as pa
import pytest

import topospectra as ts
from topospectra.cli.display import show_result

ESTIMATE_COLUMNS = ["src", "dst", "stress", "unbiased_stress", "forward", "backward", "share"]
CAPACITY_COLUMNS = ["stderr", "capacity", "forward_utilisation", "backward_utilisation"]


def create_result(name, columns, row_count=1):
    table = pa.table({column: [123_456.0] * row_count for column in columns})
    return ts.Result({name: table}, {"command": "stress"}, [])


@pytest.mark.parametrize("name", ["circuits", "failures"])
def test_preview_has_five_rows(name, capsys):
    show_result(create_result(name, ["src", "dst"], 8))
    assert f"{name} (5 of 8 rows)" in capsys.readouterr().out


def test_unbiased_stress_does_not_displace_other_columns(capsys):
    result = create_result("stress", ESTIMATE_COLUMNS + CAPACITY_COLUMNS)
    show_result(result)
    for shown in (capsys.readouterr().out, result._repr_html_()):
        assert "backward_utilisation" in shown
        assert "unbiased_stress" not in shown


@pytest.mark.parametrize(("width", "is_shown"), [(120, True), (80, False)])
def test_unbiased_stress_is_shown_only_where_it_fits(width, is_shown, capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", str(width))
    show_result(create_result("stress", [*ESTIMATE_COLUMNS, "stderr"]))
    stdout = capsys.readouterr().out
    assert ("unbiased" in stdout) == is_shown
    assert stdout.count("123,456") == 5 + is_shown
