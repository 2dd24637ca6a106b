import numpy as np
import pytest
from scipy.special import j0

import nanofin
from nanofin.devices.aperture import Aperture
from nanofin.devices.focus import predict_focus
from nanofin.devices.profiles import Lens
from nanofin.devices.propagation import Source


def lens_of(aperture_na, shape="round", diameter_um=60):
    focal_um = diameter_um / 2 * np.sqrt(1 / aperture_na**2 - 1)
    return Lens(Aperture(shape, diameter_um, diameter_um), 532, focal_um)


@pytest.mark.parametrize("aperture_na", [0.2, 0.35, 0.5])
def test_ideal_lens_gives_the_airy_width(ideal, aperture_na):
    lens = lens_of(aperture_na)
    focus = predict_focus(*ideal(lens), {})
    assert focus.fwhm_nm == pytest.approx(0.5145 * 532 / aperture_na, rel=0.03)
    assert focus.focal_um == pytest.approx(lens.focal_um, rel=0.012)
    assert focus.strehl == pytest.approx(1, abs=0.003)


def test_ideal_slow_lens_holds_the_airy_share_within_three_widths(ideal):
    focus = predict_focus(*ideal(lens_of(0.1, diameter_um=150)), {})
    assert focus.focusing_efficiency == pytest.approx(0.938, abs=0.004)


def test_square_lens_gives_the_sinc_width(ideal):
    focus = predict_focus(*ideal(lens_of(0.25, "square")), {})
    assert focus.fwhm_nm == pytest.approx(0.4429 * 532 / 0.25, rel=0.02)


def test_fast_lens_gives_the_width_of_the_debye_integral(ideal):
    angle = np.linspace(0, np.arcsin(0.8), 400)
    radius_nm = np.linspace(0, 250, 251)[:, None]
    spot = (np.tan(angle) * j0(2 * np.pi / 532 * radius_nm * np.sin(angle))).sum(axis=1) ** 2
    expected_nm = 2 * np.interp(-spot[0] / 2, -spot, radius_nm[:, 0])
    focus = predict_focus(*ideal(lens_of(0.8)), {})
    assert focus.fwhm_nm == pytest.approx(expected_nm, rel=0.005)


@pytest.mark.parametrize("z_um", [8, 20, 300])
def test_angular_spectrum_equals_the_direct_rayleigh_sommerfeld_sum(ideal, z_um):
    def lopsided(x_um, y_um):
        return -0.3 * ((x_um - 1) ** 2 + 0.8 * (y_um + 2) ** 2)

    device = nanofin.phase_map(
        lopsided, unit="rad", diameter_um=12, cell=nanofin.Cell(200, 80, 600, 260, 532, n=2.43)
    )
    layout, amplitudes = device.layout, device.turning.converted
    plane = Source(layout, amplitudes, 0.532).plane(z_um, 8.5, 5, z_um / 8)
    points = np.linspace(-3, 3, 7)

    def direct(x_um, y_um, z_um):
        lattice = layout.lattice
        path = np.sqrt((lattice.x_um - x_um) ** 2 + (lattice.y_um[:, None] - y_um) ** 2 + z_um**2)
        wave = np.exp(2j * np.pi * path / 0.532) * (1 / (2 * np.pi * path) - 1j / 0.532)
        return (amplitudes[layout.levels] * wave * z_um / path**2).sum() * 0.26**2

    expected = np.array([[direct(x, y, z_um) for x in points] for y in points])
    close = {"abs": 0.01 * abs(expected).max()}
    assert plane.window(points, points).values == pytest.approx(expected, **close)
    heights = z_um * np.array([0.9, 1.1])
    expected = np.array([[direct(x, 0, z) for x in points] for z in heights])
    assert plane.section(points, heights).values == pytest.approx(expected, **close)
    overview = plane.overview(3)
    expected = np.array([direct(x, overview.y[2], z_um) for x in overview.x])
    assert overview.values[2] == pytest.approx(expected, **close)


@pytest.fixture(scope="module")
def real_lens(cell):
    return nanofin.lens(diameter_um=80, focal_um=200, cell=cell)


def test_real_lens_focuses_what_its_bar_converts(real_lens, cell):
    focus = real_lens.predict()
    assert focus.efficiency == pytest.approx(nanofin.simulate(cell).efficiency, abs=0.01)
    assert focus.focusing_efficiency == pytest.approx(0.935 * focus.efficiency, abs=0.005)
    assert focus.converted + focus.unconverted < 1


def test_unconverted_light_passes_as_a_plane_wave(real_lens):
    focus = real_lens.predict()
    spot_share = (3 * focus.fwhm_nm / 1e3 / 40) ** 2
    assert 0.3 < focus.unconverted_in_spot / (focus.unconverted * spot_share) < 3


def test_opposite_helicity_diverges(real_lens):
    assert real_lens.predict().opposite_helicity_at_focus < 1e-3
    other = Source(real_lens.layout, real_lens.turning.opposite.converted, 0.532)
    across = np.linspace(-70, 70, 57)
    beam = abs(other.plane(200, 40, 100).window(across, np.zeros(1)).values) ** 2
    # From a virtual focus 200 um behind, it is twice as wide and a quarter as bright.
    assert beam.mean() == pytest.approx(real_lens.layout.efficiency / 4, rel=0.15)


def test_focal_length_goes_as_one_over_the_wavelength(real_lens):
    focus = real_lens.predict()
    assert len(focus.focal_shift) == 7
    for colour in focus.focal_shift:
        expected_um = focus.focal_um * 532 / colour.wavelength_nm
        assert colour.focal_um == pytest.approx(expected_um, rel=0.005)
        assert colour.shift_um == pytest.approx(colour.focal_um - focus.focal_um)


def test_named_material_disperses_in_the_focal_shift():
    sizes = {"length_nm": 250, "width_nm": 95, "height_nm": 600, "period_nm": 325}
    device = nanofin.lens(diameter_um=20, focal_um=20, material="GaN", wavelength_nm=532, **sizes)
    blue = device.predict().focal_shift[0]
    there = nanofin.Cell(**sizes, wavelength_nm=blue.wavelength_nm, material="GaN")
    assert blue.efficiency == pytest.approx(nanofin.simulate(there).efficiency, abs=1e-6)


def test_lens_of_few_zones_says_that_its_focus_is_nearer(cell):
    device = nanofin.lens(diameter_um=20, focal_um=100, cell=cell)
    assert device.predict().focal_um < 90
    assert "Fresnel zones" in " ".join(device.notes)
