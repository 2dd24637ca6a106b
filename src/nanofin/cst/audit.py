"""Solving a sample of a sweep's cells, and naming the likely cause of a mismatch."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from nanofin.common.units import LENGTH_NM
from nanofin.cst.bars import place_points
from nanofin.cst.compare import SCALES, Offset, Solved, errors, typical
from nanofin.cst.conventions import our_terms, resolved
from nanofin.cst.macro import MARK
from nanofin.cst.mapping import unused_but_swept
from nanofin.cst.settings import Settings
from nanofin.cst.sweep import MODE_COLUMNS, Sweep
from nanofin.cst.verdict import CAUSES, Verdict

SAMPLE_POINTS = 32
_SURELY_AGREES = 0.02  # relative errors, as `compare.errors` gives them
_AGREES = 0.06
_EXPLAINED = 0.3
_ALIKE = 0.5
_FAR = 0.8
_GAIN_PER_CHANGE = 1.35  # by which each change of a setting must lower the typical error
_GAIN_FOR_OFFSET = 1.7  # more, as the offset is fitted
_LEAST_OFFSET_DEG = 12.0  # a coarse mesh can delay the wave by this much
_SLIGHT = np.abs(SCALES - 1) < 0.065


@dataclass(frozen=True)
class _Fit:
    changes: dict[str, Any] = field(default_factory=dict)
    offset: Offset | None = None
    point_errors: np.ndarray = field(default_factory=lambda: np.zeros(0))
    scale: float = 1.0

    @property
    def error(self) -> float:
        return float(typical(self.point_errors))

    @property
    def cost(self) -> float:
        few = np.exp(1 / len(self.point_errors))
        gains = _GAIN_PER_CHANGE ** len(self.changes) * (
            _GAIN_FOR_OFFSET * few if self.offset else 1
        )
        return self.error * gains * (1 + 3 * abs(self.scale - 1))


def audit_sweep(sweep: Sweep, settings: Settings, size: int = SAMPLE_POINTS) -> Verdict:
    """Compare up to `size` points with our solver. The verdict holds the settings to convert by."""
    settings = resolved(sweep, settings)
    if settings.audit == "off":
        return Verdict(sweep.name, "not audited", settings)
    unit, points = _plausible_unit(sweep, settings)
    points = points[points["reason"] == ""]
    if points.empty:
        return Verdict(sweep.name, "not audited", settings)
    solved = Solved(_sample(points, size))
    trial = settings.model_copy(update=unit)
    best = _best_fit(sweep, solved, trial)
    changes = unit | best.changes | _port_settings(best.offset, trial)
    if changes and best.error <= _EXPLAINED and not _is_patchy(best):
        verdict = Verdict(sweep.name, "mistake", settings, changes, _causes(changes))
        # CST does not document this sign, so our own macro cannot set it.
        ours = MARK in sweep.parameters and set(changes) == {"off_diagonal_sign"}
        if not (settings.audit == "apply" or ours):
            return _measured(verdict, solved, trial)
        settings = settings.model_copy(update=changes)
        placed = place_points(sweep, settings).loc[solved.points.index]
        return _measured(
            replace(verdict, outcome="corrected", settings=settings), solved, settings, placed
        )
    return _measured(_unexplained(sweep, solved, settings, unit), solved, trial)


def _plausible_unit(sweep: Sweep, settings: Settings) -> tuple[dict[str, str], pd.DataFrame]:
    """Another length unit, if no cell can be built in the stated one and some can in that."""
    points = place_points(sweep, settings)
    if (points["reason"] != "").all() and "period_nm" in points:
        share = points["period_nm"] / points["wavelength_nm"] / LENGTH_NM[settings.length_unit]
        for unit in ("nm", "um", "mm", "m"):
            if unit != settings.length_unit and 0.05 < share.median() * LENGTH_NM[unit] < 8:
                change = {"length_unit": unit}
                return change, place_points(sweep, settings.model_copy(update=change))
    return {}, points


def _sample(points: pd.DataFrame, size: int) -> pd.DataFrame:
    """Points from all over the sweep. Oblong bars, and turned ones, tell the most."""
    oblong = np.abs(np.log(points["length_nm"] / points["width_nm"])) > 0.1
    points = points[oblong] if oblong.sum() >= size / 2 else points
    generator = np.random.default_rng(0)
    kinds = [part for _, part in points.groupby(points["turn"] % 4 == 0)]
    picks = [
        generator.choice(stretch)
        for part in kinds
        for stretch in np.array_split(part.index.to_numpy(), min(size // len(kinds), len(part)))
    ]
    return points.loc[np.sort(picks)]


def _alternatives(sweep: Sweep, settings: Settings) -> Iterator[dict[str, Any]]:
    choices = {
        "basis": (sweep.basis,) if sweep.basis else ("linear", "circular", "circular-mirrored"),
        "time": ("cst", "optics"),
        "swap_modes": (False, True),
        "off_diagonal_sign": (1, -1),
        "magnitude": ("amplitude", "power"),
    }
    for values in product(*choices.values()):
        pairs = zip(choices, values, strict=True)
        yield {name: value for name, value in pairs if value != getattr(settings, name)}


def _best_fit(sweep: Sweep, solved: Solved, settings: Settings) -> _Fit:
    plain = _Fit(point_errors=errors(our_terms(solved.points, settings), solved.terms))
    if np.quantile(plain.point_errors, 0.9) < _SURELY_AGREES:
        return plain
    fits = [
        fit
        for changes in _alternatives(sweep, settings)
        for fit in _fits(solved, settings, changes)
    ]
    return min(fits, key=lambda fit: fit.cost)


def _fits(solved: Solved, settings: Settings, changes: dict[str, Any]) -> Iterator[_Fit]:
    """The fits of one set of conventions: at each slight change of size, with ports moved or not."""
    data = our_terms(solved.points, settings.model_copy(update=changes))
    for scale, terms in zip(SCALES[_SLIGHT], solved.scaled[_SLIGHT], strict=True):
        yield _Fit(changes, None, errors(data, terms), scale)
        for offset in solved.offsets(data, terms):
            turn = np.exp(-1j * offset.phase(solved.points))
            if np.median(np.abs(np.angle(turn, deg=True))) >= _LEAST_OFFSET_DEG:
                # A constant is no place for a port, so it must fit better to be chosen.
                handicap = 1.1 if offset.constant_rad else 1.05 if offset.per_height else 1
                yield _Fit(changes, offset, handicap * errors(data * turn[:, None], terms), scale)


def _is_patchy(fit: _Fit) -> bool:
    """Whether more points are far off than resonances account for."""
    return (fit.point_errors > _FAR).sum() > max(len(fit.point_errors) / 3, 1)


def _port_settings(offset: Offset | None, settings: Settings) -> dict[str, Any]:
    if offset is None:
        return {}
    if offset.constant_rad:
        return {
            "phase_offset_deg": round(
                settings.phase_offset_deg + np.rad2deg(offset.constant_rad).item(), 1
            )
        }
    distance, before = offset.path_nm / LENGTH_NM[settings.length_unit], settings.port_above
    if isinstance(before, float) and not offset.per_height:
        return {"port_above": float(f"{before + distance:.5g}")}
    formula = f"{before}{distance:+.5g}" if before else f"{distance:.5g}"
    return {"port_above": formula + "-height" * offset.per_height}


def _causes(changes: dict[str, Any]) -> tuple[str, ...]:
    return tuple(CAUSES[name] for name in changes)


def _unexplained(sweep: Sweep, solved: Solved, settings: Settings, unit: dict[str, str]) -> Verdict:
    """The verdict where no setting makes the data agree: it differs a little, or is unlike."""
    trial = settings.model_copy(update=unit)
    data = our_terms(solved.points, trial)
    plain = _Fit(point_errors=errors(data, solved.terms))
    if plain.error <= _AGREES and plain.point_errors.max() < _ALIKE:
        return Verdict(sweep.name, "agrees", settings)
    scaled = errors(data, solved.scaled)
    place = int(np.argmin(typical(scaled)))
    sized = _Fit(point_errors=scaled[place], scale=SCALES[place])
    remarks = []
    if sized.error < min(plain.error / 1.5, _EXPLAINED):
        way = "larger" if sized.scale > 1 else "smaller"
        remarks.append(f"it is closer to bars about {abs(sized.scale - 1):.0%} {way}")
    if part := _cause_in_part(sweep, solved, trial, sized):
        return Verdict(sweep.name, "unlike", settings, causes=(part,))
    if plain.error <= _ALIKE and not _is_patchy(sized) and not unit:
        outcome = "agrees" if plain.error <= _AGREES else "differs"
        return Verdict(sweep.name, outcome, settings, causes=tuple(remarks))
    return Verdict(
        sweep.name,
        "unlike",
        settings,
        causes=(*_causes(unit), *remarks, *_suspects(sweep, solved, trial)),
    )


def _cause_in_part(sweep: Sweep, solved: Solved, settings: Settings, stated: _Fit) -> str | None:
    """A convention that cures some of the points, where the others need none."""
    terms = solved.scaled[np.argmin(np.abs(SCALES - stated.scale))]
    good = max(2 * np.quantile(stated.point_errors, 0.25), 0.05)
    for changes in sorted(_alternatives(sweep, settings), key=len)[1:7]:
        other = errors(our_terms(solved.points, settings.model_copy(update=changes)), terms)
        cured = (other < min(good, 0.15)) & (stated.point_errors > _ALIKE)
        if cured.sum() >= 3:
            row = sweep.runs.iloc[solved.points["run"].to_numpy()[cured][0]]
            return (
                f"some runs only, such as {row['file']} line {row['line']}, have "
                f"{' and '.join(_causes(changes))}; give them a folder of their own"
            )
    return None


def _suspects(sweep: Sweep, solved: Solved, settings: Settings) -> Iterator[str]:
    """Causes that no setting can undo."""
    data = our_terms(solved.points, settings)
    known = np.isfinite(data)
    share = np.array([0.5, 0.5, 1])  # of the power, as a mean over both helicities
    theirs = (np.abs(np.nan_to_num(data)) ** 2 @ share) if known.all() else None
    if theirs is None:
        theirs = np.nanmean(np.abs(solved.points[list(MODE_COLUMNS)].to_numpy()) ** 2, axis=1)
        ours = np.where(known, np.abs(solved.terms) ** 2, 0).sum(axis=1) / np.maximum(
            known.sum(axis=1), 1
        )
    else:
        ours = np.abs(solved.terms) ** 2 @ share
    room = 1 - np.abs(solved.terms) ** 2 @ share
    if np.median(theirs / np.maximum(ours, 1e-9)) < 0.5 and np.mean(theirs <= room + 0.1) >= 0.7:
        yield "reflection taken for transmission: the data is as weak as what the solver reflects"
        return
    for scale, shape in ((2.0, "half-widths"), (1.772, "the radii of elliptical pillars")):
        terms = solved.at_scale(scale)
        turned = [
            data * np.exp(-1j * one.phase(solved.points))[:, None]
            for one in solved.offsets(data, terms)
        ]
        if min(typical(errors(one, terms)) for one in turned) < _EXPLAINED / 2:
            yield f"length and width may be {shape}; give them as {scale:g}*NAME"
    if swept := unused_but_swept(sweep.parameters, settings.parameters):
        yield f"{', '.join(swept[:8])} varies from run to run, and is taken for nothing"


def _measured(
    verdict: Verdict, solved: Solved, settings: Settings, points: pd.DataFrame | None = None
) -> Verdict:
    data = our_terms(solved.points if points is None else points, settings)
    distance = np.fmax(*np.abs(data - solved.terms)[:, :2].T)
    distance = distance[np.isfinite(distance)]
    median, worst = np.quantile(distance, [0.5, 1]).tolist() if len(distance) else (None, None)
    return replace(verdict, points=len(solved.points), median_error=median, worst_error=worst)
