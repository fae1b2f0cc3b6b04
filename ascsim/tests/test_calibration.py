from pathlib import Path

from calibrate import compare

PROGRAMS = Path(__file__).parents[2] / "build/test/ascsim/calibration"


def test_the_timing_model_keeps_to_the_quick_calibration_rows():
    points = compare(PROGRAMS, ["bank", "softmax", "copy_a2_3", "copy_950_3"])
    assert len(points) == 16
    assert [point for point in points if abs(point.error) > 0.25] == []
