"""A device's figures in words, for its page and for the terminal."""

from nanofin.devices.device import HELICITIES, Device
from nanofin.devices.prediction import Prediction

# For each figure: its label, its format, and what it means.
_FIGURES = {
    "numerical_aperture": ("Numerical aperture", "{:.3f}", "To the rim, or the middle of a side."),
    "focal_um": ("Focal length", "{:.2f} um", "From the bars' tops to the brightest point."),
    "fwhm_nm": ("Spot width", "{:.0f} nm", "Full width at half maximum (FWHM)."),
    "diffraction_limit_nm": (
        "Diffraction limit",
        "{:.0f} nm",
        "The Airy width (if square, the sinc's).",
    ),
    "strehl": ("Strehl ratio", "{:.3f}", "The peak, over a perfect lens's with the same power."),
    "focusing_efficiency": (
        "Focusing efficiency",
        "{:.1%}",
        "Converted light within a radius of three spot widths. A perfect round lens has 94%.",
    ),
    "angle_deg": ("Angle", "{:.3f} deg", "Of the brightest direction, from the normal, in air."),
    "azimuth_deg": ("Azimuth", "{:.2f} deg", "Counter-clockwise from +x."),
    "divergence_deg": ("Divergence", "{:.3g} deg", "The beam's full width at half maximum."),
    "charge": ("Charge", "{:+d}", "Turns of the far field's phase, counter-clockwise."),
    "purity": ("Purity", "{:.1%}", "The share of the brightest ring that has this charge."),
    "ring_deg": ("Ring angle", "{:.3g} deg", "From the axis to the brightest ring."),
    "centre_intensity": ("Centre", "{:.1e}", "Converted light on the axis, over the ring's."),
    "image_efficiency": ("Image efficiency", "{:.1%}", "Light in the image's bright parts."),
    "fidelity": ("Fidelity", "{:.3f}", "The overlap of predicted and wanted images; 1 is exact."),
    "pixels_across": ("Pixels across", "{}", "At which the two images are compared."),
    "peak_x_um": ("Peak x", "{:.3f} um", "The brightest point in the chosen plane."),
    "peak_y_um": ("Peak y", "{:.3f} um", "The brightest point in the chosen plane."),
    "peak_intensity": ("Peak intensity", "{:.4g}", "Over the incident intensity."),
    "efficiency": ("Wanted wavefront", "{:.1%}", "Light that takes the wanted phase."),
    "converted": ("Converted", "{:.1%}", "Light that leaves with the opposite helicity."),
    "unconverted": (
        "Unconverted",
        "{:.2%}",
        "Light that keeps its helicity and goes straight on. A circular polariser blocks it.",
    ),
    "unconverted_in_spot": ("Unconverted in spot", "{:.1e}", "The part within that radius."),
    "opposite_helicity_at_focus": (
        "Other helicity at focus",
        "{:.1e}",
        "Its intensity there, over the design's. The lens spreads it.",
    ),
}


def figure_rows(prediction: Prediction) -> list[tuple[str, str, str]]:
    """Each figure's label, value and meaning."""
    figures = prediction.figures
    return [
        (label, form.format(figures[name]), meaning)
        for name, (label, form, meaning) in _FIGURES.items()
        if name in figures
    ]


def design_rows(device: Device) -> list[tuple[str, str]]:
    """The bar, the light and the geometry as written."""
    cell, outlines = device.cell, device.outlines
    index = f"n = {cell.n:.4g}, k = {cell.k:.3g}, on a substrate of index {cell.substrate_n:.4g}"
    name = device.record["material"]
    return [
        (
            "Bar",
            f"{cell.length_nm:g} x {cell.width_nm:g} nm, {cell.height_nm:g} nm tall, "
            f"period {cell.period_nm:g} nm",
        ),
        ("Material", f"{name}: {index}" if name else index),
        ("Light", f"{cell.wavelength_nm:g} nm, {HELICITIES[device.helicity]}"),
        ("Bars", f"{device.bars:,}"),
        (
            "As written",
            f"narrowest bar {outlines.min_feature_nm:.1f} nm, narrowest gap "
            f"{outlines.min_gap_nm:.1f} nm, on a grid of {outlines.grid_nm:g} nm",
        ),
    ]
