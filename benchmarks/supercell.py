"""A deflector's mask, solved whole in fmmax: which way it turns light, and how much of it.

Run `python -m benchmarks.supercell`; with `--store`, it also rewrites the tests' reference.
KLayout reads the mask, and nothing of nanofin's but the mask goes into the solve.
"""

import json
import sys
import tempfile
from dataclasses import asdict
from math import asin, degrees
from pathlib import Path

import fmmax
import jax.numpy as jnp
import klayout.db
import numpy as np
from matplotlib.path import Path as Outline

import nanofin
from benchmarks.measure import ROOT, print_table

WAVELENGTH, SUBSTRATE_N = 532, 1.46
CELLS = {
    "titania": nanofin.Cell(250, 95, 600, 325, WAVELENGTH, n=2.43, substrate_n=SUBSTRATE_N),
    "GaN": nanofin.Cell(249, 80, 600, 347, WAVELENGTH, n=2.424, substrate_n=SUBSTRATE_N),
}
# The bar, how many make a supercell, and the Fourier orders for each.
CASES = (("titania", 8, 80), ("titania", 4, 100), ("titania", 3, 100), ("titania", 3, 160))
CASES += (("GaN", 4, 100),)
POINTS_A_CELL = 130
REFERENCE = ROOT / "tests" / "devices" / "supercell.json"


def one_row(device, bars: int) -> list[np.ndarray]:
    """The polygons of the first bars along +x from the centre, in nm from their cells' corner."""
    with tempfile.TemporaryDirectory() as folder:
        device.write(Path(folder) / "deflector.gds")
        layout = klayout.db.Layout()
        layout.read(str(Path(folder) / "deflector.gds"))
    region = klayout.db.Region(layout.top_cell().begin_shapes_rec(layout.layer(1, 0)))
    polygons = [
        np.array([(point.x, point.y) for point in polygon.each_point_hull()]) * layout.dbu * 1e3
        for polygon in region.each()
    ]
    size = np.array([bars, 1]) * device.cell.period_nm
    inside = [p for p in polygons if ((p.mean(axis=0) > 0) & (p.mean(axis=0) < size)).all()]
    return sorted(inside, key=lambda polygon: polygon[:, 0].mean())


def rotation_deg(polygon: np.ndarray) -> float:
    edge = max(np.diff(polygon[:3], axis=0), key=np.linalg.norm)
    return round(float(np.degrees(np.arctan2(edge[1], edge[0])) % 180), 1)


def permittivity(polygons: list[np.ndarray], bars: int, cell) -> np.ndarray:
    """Indexed [x, y], each point the mean of 3 x 3 samples."""
    x, y = (
        (np.arange(3 * POINTS_A_CELL * n) + 0.5) * cell.period_nm / 3 / POINTS_A_CELL
        for n in (bars, 1)
    )
    points = np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1).reshape(-1, 2)
    filled = sum(Outline(polygon).contains_points(points) for polygon in polygons)
    share = filled.reshape(-1, 3, POINTS_A_CELL, 3).mean(axis=(1, 3))
    return 1 + (cell.n**2 - 1) * share


def solve(eps: np.ndarray, width_nm: float, depth_nm: float, height_nm: float, terms: int) -> dict:
    """{(helicity in, order along x, helicity out): amplitude}; its square is the power."""
    lattice = fmmax.LatticeVectors(
        u=width_nm / WAVELENGTH * fmmax.X, v=depth_nm / WAVELENGTH * fmmax.Y
    )
    expansion = fmmax.generate_expansion(lattice, terms, fmmax.Truncation.CIRCULAR)
    layers = [
        fmmax.eigensolve_isotropic_media(
            jnp.asarray(1.0), jnp.zeros(2), lattice, jnp.asarray(layer, dtype=complex), expansion,
            fmmax.Formulation.JONES_DIRECT_FOURIER,
        )
        for layer in ([[SUBSTRATE_N ** 2]], eps, [[1.0]])
    ]  # fmt: skip
    thicknesses = [jnp.asarray(size / WAVELENGTH) for size in (0.0, height_nm, 0.0)]
    forward = fmmax.stack_s_matrix(layers, thicknesses).s11
    incident = jnp.eye(2 * expansion.num_terms, dtype=complex)[:, [0, expansion.num_terms]]
    (in_x, in_y, _), _ = fmmax.fields_from_wave_amplitudes(incident, 0 * incident, layers[0])
    (ex, ey, _), _ = fmmax.fields_from_wave_amplitudes(forward @ incident, 0 * incident, layers[2])
    result = {}
    for helicity in (1, -1):
        mix = np.linalg.solve([in_x[0], in_y[0]], np.array([1, 1j * helicity]) / np.sqrt(2))
        for row, (m, along_y) in enumerate(expansion.basis_coefficients):
            if along_y == 0 and abs(sine := m * WAVELENGTH / width_nm) < 1:
                cosine = np.sqrt(1 - sine**2)
                p, s = complex(ex[row] @ mix) / cosine, complex(ey[row] @ mix)
                scale = np.sqrt(cosine / SUBSTRATE_N / 2)
                result |= {(helicity, int(m), out): (p - 1j * out * s) * scale for out in (1, -1)}
    return result


def check_conventions() -> None:
    """Tie fmmax's signs to physics: a delay adds phase, and a prism bends to its dense side."""
    delayed = solve(np.ones((1, 1)), 300, 300, WAVELENGTH / 8, 1)[1, 0, 1]
    assert abs(np.angle(delayed, deg=True) - 45) < 0.1
    ramp = np.linspace(1, 2, 200)[:, None] * np.ones(20)
    prism = solve(ramp**2, 7.5 * WAVELENGTH, 300, WAVELENGTH, 30)
    assert abs(prism[1, 1, 1]) ** 2 > 0.6 > 0.05 > abs(prism[1, -1, 1]) ** 2


def measure(name: str, bars: int, terms_a_bar: int) -> dict:
    cell, period = CELLS[name], CELLS[name].period_nm
    angle_deg = degrees(asin(WAVELENGTH / (bars * period)))
    size_um = 4 * bars * period / 1e3
    device = nanofin.deflector(
        diameter_um=size_um, angle_deg=angle_deg, aperture="square", cell=cell
    )

    def solved(polygons: list[np.ndarray]) -> dict:
        count = len(polygons)
        eps = permittivity(polygons, count, cell)
        return solve(eps, count * period, period, cell.height_nm, count * terms_a_bar)

    polygons = one_row(device, bars)
    alone = [solved([polygon - (i * period, 0)])[1, 0, -1] for i, polygon in enumerate(polygons)]
    power = {key: round(abs(amplitude) ** 2, 4) for key, amplitude in solved(polygons).items()}
    return {
        "bar": name,
        "cell": asdict(cell),
        "bars": bars,
        "angle_deg": angle_deg,
        "orders_a_bar": terms_a_bar,
        "rotations_deg": list(map(rotation_deg, polygons)),
        "predicted": round(device.predict().efficiency, 4),
        "cell_by_cell": round(float(abs(np.fft.fft(alone)[1] / bars) ** 2), 4),
        "plus_toward_plus_x": power[1, 1, -1],
        "plus_toward_minus_x": round(power[1, -1, -1] + power[1, -1, 1], 4),
        "minus_toward_plus_x": round(power[-1, 1, -1] + power[-1, 1, 1], 4),
        "minus_toward_minus_x": power[-1, -1, 1],
        "unconverted": power[1, 0, 1],
        "predicted_unconverted": round(device.predict().unconverted, 4),
    }


def main() -> None:
    check_conventions()
    cases = [measure(*case) for case in CASES]
    columns = [key for key in cases[0] if key not in ("cell", "rotations_deg")]
    print_table(
        [key.replace("_", " ") for key in columns], ([c[k] for k in columns] for c in cases)
    )
    if "--store" in sys.argv:
        made = (
            f"python -m benchmarks.supercell --store: fmmax {fmmax.__version__}, "
            f"JONES_DIRECT_FOURIER, {POINTS_A_CELL} points a cell, on a mask's polygons as KLayout "
            "read them. Rotations are in order along +x. plus and minus name the incident helicity."
        )
        record = {"version": 1, "made_by": made, "cases": cases}
        REFERENCE.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
