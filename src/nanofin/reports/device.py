"""One self-contained page for a device: its prediction, its layout and its record."""

from collections.abc import Iterator
from dataclasses import asdict

import pandas as pd

from nanofin.devices.device import Device
from nanofin.devices.focus import Focus
from nanofin.devices.holography import Projection
from nanofin.devices.prediction import MODEL
from nanofin.reports.device_figures import layout_figure, prediction_figures
from nanofin.reports.device_text import design_rows, figure_rows
from nanofin.reports.page import Block, Caution, Heading, render_page


def device_page(device: Device) -> str:
    """The page, as HTML."""
    kind = device.profile.kind.replace("_", " ").capitalize()
    size_um, wavelength_nm = device.profile.aperture.width_um, device.cell.wavelength_nm
    return render_page(f"{kind}, {size_um:g} µm across, for {wavelength_nm:g} nm", _blocks(device))


def _blocks(device: Device) -> Iterator[Block]:
    yield pd.DataFrame(design_rows(device), columns=["Design", ""])
    yield from map(Caution, device.notes)
    yield Heading("Prediction")
    yield from _prediction(device)
    yield Heading("Layout")
    yield (
        "The mask is seen from the air side, with x to the right and y up. Light comes through "
        "the substrate, toward you. The polygons are the bars. A mirrored copy of the mask needs "
        "the other helicity."
    )
    yield layout_figure(device)
    yield Heading("Record")
    yield "The mask holds these lines as text, on a layer of their own."
    record = {key: value for key, value in device.record.items() if value is not None}
    yield pd.DataFrame({"Key": list(record), "Value": list(map(str, record.values()))})


def _prediction(device: Device) -> Iterator[Block]:
    prediction = device.predict()
    yield MODEL
    yield (
        "The light is a uniform plane wave at normal incidence. Percentages are of the power that "
        "falls on the device inside the substrate."
    )
    yield pd.DataFrame(figure_rows(prediction), columns=["Figure", "Value", "Meaning"])
    yield "The pictures show the converted light, with x and y as on the mask."
    yield from prediction_figures(prediction)
    if isinstance(prediction, Projection):
        yield (
            "This is the view toward the device, as through a translucent screen. On an opaque "
            "screen, seen from the device's side, left and right swap; the mirror option undoes "
            "that. The unconverted light makes a spot at 0, 0. The other helicity gives the "
            "image turned by 180° about that point."
        )
    if isinstance(prediction, Focus):
        headings = ["Wavelength (nm)", "Focal length (µm)", "Shift (µm)", "Bar's efficiency"]
        rows = [[f"{x:.5g}" for x in asdict(row).values()] for row in prediction.focal_shift]
        yield pd.DataFrame(rows, columns=headings)
        held = "The substrate's index is" if device.bar.material else "Both indices are"
        yield f"The bar is solved again at each wavelength. {held} held at the design's value."
