from pathlib import Path

import pytest
from fit import Fit
from results import SEEN_ERRORS, read_results, seen_errors
from rows import Fitted, Model, Modelled, Row, read_rows

PROGRAMS = Path(__file__).parents[2] / "build/test/ascsim/calibration"
QUICK = ("bank", "softmax", "relu", "add4_b4", "div_b1_", "reduce_sum_b1_", "nd2nz_a2_2", "_950_1")


@pytest.mark.parametrize("arch", [2201, 3510])
def test_the_published_errors_are_those_of_this_model(arch):
    """If this fails after a change to the model, run `make calibrate`."""
    published = {point.row.id: point for point in read_results()}
    rows = [
        row
        for row in read_rows()
        if row.arch == arch and row.family not in ("gelu", "copy")
        if any(part in row.id for part in QUICK)
    ]
    assert len(rows) > 15
    for row, time in zip(rows, Model(PROGRAMS, arch).time(rows), strict=True):
        quantity = published[row.id].quantity
        assert time.us[quantity] == pytest.approx(published[row.id].fitted, rel=1e-3)
        assert time.us[quantity] == pytest.approx(row.us[quantity], rel=0.25), row.id


def test_ascsim_reports_the_published_errors():
    assert SEEN_ERRORS.read_text() == seen_errors(read_results())


class Line:
    """A model in which a row's id is its size, and only small rows show the launch."""

    def constants(self):
        return {"launch": Fitted(4, guess=1, kind="cost"), "rate": Fitted(80, 50, "rate")}

    def time(self, rows, constants, _shrink):
        times = (constants["launch"] + int(row.id) / constants["rate"] for row in rows)
        return [Modelled("hbm", {"task_us": us}) for us in times]


def test_the_fit_learns_nothing_from_a_family_that_is_left_out_or_a_check_row():
    def row(size, family, use="fit", launch=5):
        return Row(str(size), family, use, "cold", {"task_us": launch + size / 100})

    rows = [row(10, "small"), row(10**7, "large"), row(10**8, "large")]
    fit = Fit(Line(), rows + [row(20, "other", "check", launch=6)] * 9)
    assert fit.constants() == pytest.approx({"launch": 5, "rate": 100}, rel=0.01)
    assert fit.constants("small") == pytest.approx({"launch": 1, "rate": 100}, rel=0.01)
