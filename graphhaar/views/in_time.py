"""The candidates for series and recordings. The last number of each is its prior weight."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from graphhaar.learners.ridge.kernels import LINEAR, MIDDLING, NARROW, WIDE, Kernel
from graphhaar.scattering import PooledHaarScattering
from graphhaar.views.bands import BandCovariances, Spectra, WindowMeans, even_starts
from graphhaar.views.maker import ViewMaker
from graphhaar.views.view import Candidate, SignalView

_MANY_SENSORS = 32  # what so many share would seldom be drawn among them all
_LEADING_COMPONENTS = 4
_WINDOWS = 12
_WAVES = 3, 15  # of 48 windows: what is faster is noise, and what is slower is drift
_FEWEST_FOR_ONE_BAND = 128  # steps; with fewer, one band says too little


def candidates_in_time(make: ViewMaker) -> Iterator[Candidate]:
    n_nodes, n_channels, n_steps = make.reading.axes.shape
    n_sensors = n_nodes * n_channels
    rates = [False, True] if make.is_ragged else [False]  # as recorded, and resampled
    for stretched in rates:
        yield Candidate(make.words(None, stretched), LINEAR, 1.0)
    if n_sensors >= _MANY_SENSORS:
        yield Candidate(make.words(None, make.is_ragged, _LEADING_COMPONENTS), LINEAR, 0.5)
    yield from _rhythms(make, n_sensors, n_steps)
    if n_sensors > 1:
        yield from _responses(make)
    (standardize,) = make.standardizing(True)
    for stretched in rates:
        signals = make.signals(standardize, stretched)
        yield Candidate(signals, NARROW)
        yield Candidate(signals, LINEAR)
    if make.is_ragged:
        yield Candidate(_beginnings(make, standardize), WIDE)
    # With more nodes than steps, the last axis may well be channels on a surface.
    if n_nodes > n_steps and make.graph is not None and make.given_layout is not None:
        standardize = make.standardizing(False)[0]
        yield Candidate(make.pooled(PooledHaarScattering(), standardize, make.given_layout), NARROW)


def _beginnings(make: ViewMaker, standardize: bool) -> SignalView:
    view, rate = make.beginnings(standardize), make.reading.axes.sampling_rate
    if rate is None or make.cleaning.time is None:
        return view
    seconds = make.cleaning.time.shortest / rate
    return replace(view, name=f"{make.signals(standardize).name}, up to {seconds:.4g} s")


def _rhythms(make: ViewMaker, n_sensors: int, n_steps: int) -> Iterator[Candidate]:
    """These read series at their own sampling rate, since resampling would move a frequency."""
    sensors, sample = make.sensors(), make.sample()
    rate = make.reading.axes.sampling_rate
    whole, *parts = islice(Spectra.learn(sensors, sample), 1 if n_sensors == 1 else None)
    prior = 0.5 / (1 + len(parts)) if n_sensors > 1 else 0.0
    yield Candidate(SignalView("spectra", None, whole), LINEAR, prior)
    for part in parts:
        low, high = part.frequencies.start, part.frequencies.stop
        band = f"{low} to {high} cycles a recording"
        if rate is not None:
            band = _in_hertz(low * rate / n_steps, high * rate / n_steps)
        yield Candidate(SignalView(f"spectra, {band}", None, part), LINEAR, prior)
    if n_sensors > 1:
        covariances = BandCovariances.learn(sensors, sample)
        yield Candidate(SignalView("band covariances", None, covariances), MIDDLING, 0.5)
        for one in covariances.band_by_band() if n_steps >= _FEWEST_FOR_ONE_BAND else ():
            scale = 2 ** one.bands[0]
            name = f"covariances at a scale of {scale} steps"
            if rate is not None:  # the octave that this wavelet mostly passes
                name = f"covariances, about {_in_hertz(rate / scale / 2, rate / scale)}"
            yield Candidate(SignalView(name, None, one), LINEAR)


def _in_hertz(low: float, high: float) -> str:
    ends = (np.format_float_positional(end, 3, fractional=False, trim="-") for end in (low, high))
    return " to ".join(ends) + " Hz"


def _responses(make: ViewMaker) -> Iterator[Candidate]:
    """For what happens at the same time in every trial."""
    stretched = make.is_ragged
    sensors, sample = make.sensors(stretched), make.sample(stretched)
    n_steps, n_sensors = sample.shape[3], len(sensors.offset)
    coarse = WindowMeans(sensors, even_starts(n_steps, _WINDOWS))
    shapes = WindowMeans(sensors, even_starts(n_steps, 2 * _WINDOWS), is_shape=True)
    waves = WindowMeans(sensors, even_starts(n_steps, 4 * _WINDOWS), is_shape=True, band=_WAVES)
    overall = WindowMeans(sensors, even_starts(n_steps, 1), np.ones((1, n_sensors), np.float32))
    responses: list[tuple[str, WindowMeans, Kernel]] = [
        ("smoothed signals", coarse, MIDDLING),
        ("shapes of the smoothed signals, less their drift", waves, WIDE),
        ("shapes of the smoothed, whitened signals", shapes.whitened(sample), WIDE),
        ("the level of all sensors", overall, LINEAR),
    ]
    for name, means, kernel in responses:
        yield Candidate(SignalView(name, None, means, stretched=stretched), kernel)
