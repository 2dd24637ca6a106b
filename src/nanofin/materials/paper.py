"""The six materials of Noureen et al. (Nanoscale, 2022), and the ranges of its sweeps."""

from dataclasses import dataclass

WAVELENGTHS_NM = (404.0, 480.0, 550.0, 580.0, 600.0, 633.0)
LENGTH_NM = (100.0, 400.0)
WIDTH_NM = (80.0, 350.0)
PERIOD_NM = (250.0, 500.0)
UNSEEN = "paper-Si3N4"


@dataclass(frozen=True)
class PaperMaterial:
    """n and k at `WAVELENGTHS_NM`, with the heights that the paper gave this material."""

    n: tuple[float, ...]
    k: tuple[float, ...]
    height_nm: tuple[float, float]
    fixed_height_nm: float


MATERIALS = {
    "paper-a-Si:H": PaperMaterial(
        (4.06, 3.59, 3.39, 3.33, 3.29, 3.25),
        (0.49, 0.19, 0.101, 0.076, 0.06, 0.047),
        (100, 400),
        400,
    ),
    "paper-TiO2": PaperMaterial(
        (2.01, 1.94, 1.91, 1.9, 1.89, 1.88),
        (0.005, 0.003, 0.002, 0.0018, 0.0017, 0.001),
        (500, 1000),
        600,
    ),
    "paper-GaN": PaperMaterial(
        (2.55, 2.45, 2.41, 2.4, 2.39, 2.38), (0, 0, 0, 0, 0, 0), (500, 1000), 600
    ),
    "paper-GaP": PaperMaterial(
        (4.16, 3.67, 3.45, 3.4, 3.36, 3.31), (0.26, 0.01, 0, 0, 0, 0), (500, 1000), 600
    ),
    "paper-mod-a-Si:H": PaperMaterial(
        (3.59, 3.23, 3.02, 2.96, 2.92, 2.88),
        (0.311, 0.065, 0.008, 0.005, 0.003, 0.001),
        (100, 400),
        400,
    ),
    "paper-Si3N4": PaperMaterial(
        (2.098, 2.068, 2.05, 2.047, 2.044, 2.039), (0, 0, 0, 0, 0, 0), (100, 400), 450
    ),
}
