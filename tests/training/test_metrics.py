import numpy as np
import pytest

from nanofin.surrogate.metrics import accuracy, accuracy_table


def response(amplitude, phase_deg):
    return np.full((1, 8), amplitude * np.exp(1j * np.deg2rad(phase_deg)))


def test_phase_errors_are_measured_across_the_seam():
    figures = accuracy(response(0.6, 359), response(0.5, 1))
    assert figures["median_phase_error_deg"] == pytest.approx(2)
    assert figures["phase_mse"] == pytest.approx((2 / 360) ** 2)
    assert figures["amplitude_mse"] == pytest.approx(0.01)


def test_missing_rotations_and_dim_phases_count_for_nothing():
    true = np.vstack([response(0.5, 10), response(0.1, 100), response(0.1, 100)])
    true[0, 1:] = np.nan
    predicted = np.vstack([response(0.56, 14), response(0.1, 0), response(0.1, 0)])
    predicted[0, 1:] = 0
    figures = accuracy(predicted, true)
    assert figures["amplitude_mse"] == pytest.approx(0.0036 / 3)
    assert figures["median_phase_error_deg"] == pytest.approx(4)
    assert (figures["share_under_1e-3"], figures["share_under_4.2e-3"]) == (2 / 3, 1)


def test_each_material_gets_its_own_error():
    true = np.vstack([response(0.5, 0)] * 2)
    predicted = np.vstack([response(0.5, 0), response(0.7, 0)])
    table = accuracy_table({"one": predicted}, true, np.array(["a", "b"])).set_index("material")
    assert table.amplitude_mse.to_dict() == pytest.approx({"all": 0.02, "a": 0, "b": 0.04})
