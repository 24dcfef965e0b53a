"""The candidates for series and recordings. The last number of each is its prior weight."""

from collections.abc import Iterator
from itertools import islice

from graphhaar.inputs.signals import by_sensor
from graphhaar.models.blend.members import View
from graphhaar.models.blend.weighing import LINEAR, MIDDLING, NARROW, WIDE, Candidate
from graphhaar.models.views.maker import ViewMaker
from graphhaar.scattering import PooledHaarScattering
from graphhaar.scattering.transforms.sensors import Sensors
from graphhaar.views.bands import BandCovariances, Spectra, WindowMeans

_MANY_SENSORS = 32  # what so many share would seldom be drawn among them all
_LEADING_COMPONENTS = 4
_FEWEST_SURELY_TIME = 32  # steps; a shorter last axis may still be channels
_FEWEST_FOR_ONE_BAND = 128  # steps; with fewer, one band says too little


def candidates_in_time(make: ViewMaker) -> Iterator[Candidate]:
    _, n_sensors, n_times = by_sensor(make.sample).shape
    for stretched in [False, True] if make.is_ragged else [False]:
        yield Candidate(make.words(None, stretched), LINEAR, 1.0)
    if n_sensors >= _MANY_SENSORS:
        yield Candidate(make.words(None, make.is_ragged, _LEADING_COMPONENTS), LINEAR, 0.5)
    yield from _rhythms(make)
    if n_sensors > 1:
        yield from _responses(make)
    if n_sensors == 1 or n_times < _FEWEST_SURELY_TIME:
        signals = make.signals(make.standardizing(True)[0])
        yield Candidate(signals, NARROW)
        yield Candidate(signals, LINEAR)
    # With more nodes than steps, the last axis may well be channels on a surface.
    is_wide = make.sample.ndim == 4 and make.sample.shape[1] > n_times
    if is_wide and make.graph is not None and make.layout is not None and make.varies:
        yield Candidate(
            make.scattered(PooledHaarScattering(), make.standardizing(False)[0]), NARROW
        )


def _rhythms(make: ViewMaker) -> Iterator[Candidate]:
    """These read series at their own sampling rate, since resampling would move a frequency."""
    sample = make.own_rate_sample
    sensors, (_, n_sensors, n_times) = Sensors.learn(sample), by_sensor(sample).shape
    whole, *parts = islice(Spectra.learn(sensors, sample), 1 if n_sensors == 1 else None)
    prior = 0.5 * (n_sensors > 1) / (1 + len(parts))
    yield Candidate(View("spectra", None, whole), LINEAR, prior)
    for part in parts:
        cycles = f"{part.frequencies.start} to {part.frequencies.stop} cycles a recording"
        yield Candidate(View(f"spectra, {cycles}", None, part), LINEAR, prior)
    if n_sensors > 1:
        covariances = BandCovariances.learn(sensors, sample)
        yield Candidate(View("band covariances", None, covariances), MIDDLING, 0.5)
        for one in covariances.band_by_band() if n_times >= _FEWEST_FOR_ONE_BAND else ():
            name = f"covariances at a scale of {2 ** one.bands[0]} steps"
            yield Candidate(View(name, None, one), LINEAR)


def _responses(make: ViewMaker) -> Iterator[Candidate]:
    """For what happens at the same time in every trial."""
    sensors = Sensors.learn(make.sample)
    plain, whitened = (WindowMeans.learn(sensors, make.sample, each) for each in (False, True))
    yield Candidate(View("smoothed signals", None, plain, stretched=make.is_ragged), MIDDLING)
    yield Candidate(
        View("smoothed, whitened signals", None, whitened, stretched=make.is_ragged), WIDE
    )
