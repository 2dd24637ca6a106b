import numpy as np
import pytest

import nanofin
from nanofin.devices.rotations import LEVEL_DEG, simulate_turning

# Close to its neighbours, so that its phase departs from twice the rotation.
CROWDED = nanofin.Cell(290, 110, 600, 335, 532, n=2.43)


@pytest.mark.parametrize("helicity", [1, -1])
@pytest.mark.parametrize("level", [13, 101, 290])
def test_interpolated_amplitudes_match_a_solve_at_that_rotation(cell, helicity, level):
    turning = simulate_turning(cell, helicity, "fine", 4)
    light = np.array([1, 1j * helicity]) / np.sqrt(2)
    leaving = nanofin.jones(cell, LEVEL_DEG[level], "fine") @ light
    assert turning.converted[level] == pytest.approx(light @ leaving, abs=0.002)
    assert turning.unconverted[level] == pytest.approx(light.conj() @ leaving, abs=0.002)


@pytest.mark.parametrize("helicity", [1, -1])
def test_rotations_follow_the_simulated_phase_not_twice_the_angle(read_back, helicity):
    device = nanofin.deflector(
        diameter_um=4, angle_deg=7, aperture="square", cell=CROWDED, helicity=helicity
    )
    drawing = read_back(device)
    row = abs(drawing.centres.imag - drawing.centres.imag.max()) < 0.01
    rotation_rad = drawing.rotation_rad[row]
    wanted = np.exp(2j * np.pi * drawing.centres.real[row] * np.sin(np.deg2rad(7)) / 0.532)
    light = np.array([1, 1j * helicity])
    solved = [light @ nanofin.jones(CROWDED, r, "fine") @ light for r in np.rad2deg(rotation_rad)]

    def spread_deg(field):
        return np.ptp(np.angle(field / wanted / np.mean(field / wanted), deg=True))

    assert spread_deg(np.array(solved)) < 2
    assert spread_deg(np.exp(2j * helicity * rotation_rad)) > 5


def test_square_bar_is_refused():
    with pytest.raises(nanofin.InputError, match="length and width differ"):
        nanofin.vortex(diameter_um=10, cell=nanofin.Cell(150, 150, 600, 325, 532, n=2.43))


def test_poor_bar_gets_a_note():
    device = nanofin.vortex(diameter_um=10, cell=nanofin.Cell(200, 100, 200, 325, 532, n=2.43))
    assert "poor half-wave plate" in device.notes[0]
