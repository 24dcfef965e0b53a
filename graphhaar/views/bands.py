"""Features of recordings by band of frequency. Each takes signals and gives a float32 table."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement, product
from typing import Self

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from graphhaar.checks.require import require, require_floats, require_indices
from graphhaar.inputs.signals import by_sensor, sensors_and_steps
from graphhaar.scattering.transforms.columns import Column
from graphhaar.scattering.transforms.sensors import Sensors, whitening

_MOST_COVARIED = 24  # sensors; more are reduced to their principal components
_MOST_MIXED = 128
_MOST_BANDS = 5
_SPECTRAL_BANDS = 64
_SPECTRAL_PARTS = (0, 1), (0, 0.5), (0.1, 0.4), (0.01, 0.12)  # of the highest frequency
_SPECTRAL_SHRINKAGE = 0.05


@dataclass(frozen=True, eq=False)
class BandCovariances:
    """The logarithm of the sensors' covariance in Haar bands, relative to its training mean.

    Band 0 is the signal itself, and band j its wavelet coefficients at the scale 2**j.
    """

    sensors: Sensors
    bands: tuple[int, ...]
    whitenings: np.ndarray  # for each band
    floor: float = 0.1  # of the usual variance: a short recording does not fill its matrix

    @classmethod
    def learn(cls, sensors: Sensors, sample: np.ndarray) -> Self:
        scaled = sensors(sample)
        bands = tuple(range(min(_MOST_BANDS, max(1, scaled.shape[2].bit_length() - 2))))
        rows = [whitening(band, _MOST_COVARIED) for band in _haar_bands(scaled, bands)]
        return cls(sensors, bands, np.array(rows))

    def band_by_band(self) -> Iterator[Self]:
        """Each wavelet band on its own."""
        for place, band in enumerate(self.bands):
            if band:
                yield replace(self, bands=(band,), whitenings=self.whitenings[[place]])

    def coefficients(self, signals: np.ndarray) -> np.ndarray:
        first, second = np.triu_indices(self.whitenings.shape[1])
        weights = np.where(first == second, 1, np.sqrt(2))  # keeps the norm of the matrix
        bands, parts = _haar_bands(self.sensors(signals), self.bands), []
        for band, rows in zip(bands, self.whitenings, strict=True):
            mixed = rows @ band
            variances, axes = np.linalg.eigh(mixed @ mixed.mT / mixed.shape[2])
            logarithms = np.log(variances.clip(0) + self.floor)
            parts.append(((axes * logarithms[:, None]) @ axes.mT)[:, first, second] * weights)
        return np.hstack(parts, dtype=np.float32)

    @property
    def n_columns(self) -> int:
        return len(self.bands) * math.comb(self.whitenings.shape[1] + 1, 2)

    def describe_columns(self) -> Iterator[Column]:
        n_rows = self.whitenings.shape[1]
        for band, pair in product(self.bands, combinations_with_replacement(range(n_rows), 2)):
            name = f"band{band}_covariance_{pair[0]}_{pair[1]}"
            yield Column(name, band, *self.sensors.behind(pair, n_rows), (band,) if band else ())

    def check_reads(self, shape: tuple[int, ...]) -> None:
        self.sensors.check_reads(shape)
        (n_sensors, n_steps), bands = sensors_and_steps(shape), np.array(self.bands)
        require_indices(bands, (None,), n_steps.bit_length(), "bands")
        require((bands[1:] > bands[:-1]).all() and 0 < self.floor < np.inf, "bands")
        require_floats(self.whitenings, (len(bands), None, n_sensors), "whitenings")


def _haar_bands(sums: np.ndarray, bands: tuple[int, ...]) -> Iterator[np.ndarray]:
    if 0 in bands:
        yield sums
    for band in range(1, max(bands) + 1):
        first, second = sums[:, :, : -(2 ** (band - 1))], sums[:, :, 2 ** (band - 1) :]
        if band in bands:
            yield first - second
        if band < max(bands):
            sums = first + second


@dataclass(frozen=True, eq=False)
class Spectra:
    """The logarithm of each whitened sensor's power in narrow bands, over its training median."""

    sensors: Sensors
    whitening: np.ndarray
    frequencies: range  # of the discrete Fourier transform
    n_bands: int  # at most
    usual: np.ndarray  # (whitened sensors, bands)
    floor: float = 0.2  # of the usual power: the logarithm of next to nothing is noise
    taper: float = 0.125  # of the length, at each end

    @classmethod
    def learn(cls, sensors: Sensors, sample: np.ndarray) -> Iterator[Self]:
        """The whole spectrum, then each part of it that holds frequencies enough.

        A rhythm seldom fills the spectrum, and ridge cannot ignore the rest as a blend can.
        """
        spectra = _fourier(sensors(sample), cls.taper)
        # Every frequency gets the same say in the whitening, or slow drifts would decide it.
        levels = np.sqrt(np.median((abs(spectra) ** 2).mean(axis=1), axis=0))
        flat = (spectra / np.where(levels > 0, levels, np.inf)).view(np.float32)
        rows = whitening(flat, _MOST_MIXED, _SPECTRAL_SHRINKAGE)
        count = spectra.shape[2]
        for low, high in _SPECTRAL_PARTS:
            is_whole = (low, high) == (0, 1)
            frequencies = range(int(low * count), int(high * count))
            n_bands = _SPECTRAL_BANDS if is_whole else _SPECTRAL_BANDS // 2
            if not is_whole and len(frequencies) < n_bands:
                continue
            usual = np.median(_band_powers(rows, spectra, frequencies, n_bands), axis=0)
            yield cls(sensors, rows, frequencies, n_bands, usual + (1e-12 * usual.max() or 1))

    def coefficients(self, signals: np.ndarray) -> np.ndarray:
        spectra = _fourier(self.sensors(signals), self.taper)
        powers = _band_powers(self.whitening, spectra, self.frequencies, self.n_bands)
        logarithms = np.log(powers / self.usual + self.floor)
        return logarithms.astype(np.float32).reshape(len(powers), -1)

    @property
    def n_columns(self) -> int:
        return self.usual.size

    def describe_columns(self) -> Iterator[Column]:
        for row, band in np.ndindex(self.usual.shape):
            behind = self.sensors.behind([row], len(self.usual))
            yield Column(f"power{band}_of_{row}", band, *behind, None)

    def check_reads(self, shape: tuple[int, ...]) -> None:
        self.sensors.check_reads(shape)
        require_floats(self.whitening, (None, len(self.sensors.offset)), "whitening")
        require_floats(self.usual, (len(self.whitening), None), "usual")
        require(min(self.usual.min(), self.floor, self.taper) > 0, "usual")
        require(isinstance(self.frequencies, range) and self.frequencies.start >= 0, "frequencies")
        require(self.usual.shape[1] <= self.n_bands <= 1 << 16, "n_bands")
        # Only NumPy runs here, so it is safe to try.
        require(self.coefficients(np.zeros((1, *shape))).size == self.n_columns, "n_bands")


def _fourier(scaled: np.ndarray, fading: float) -> np.ndarray:
    """Without the mean, and with ends that fade, so that no offset leaks into other bands.

    ``scaled`` is overwritten.
    """
    n_times = scaled.shape[2]
    from_end = np.minimum(np.arange(n_times), np.arange(n_times)[::-1]) + 1
    taper = np.sin(np.pi / 2 * np.minimum(1, from_end / (fading * n_times))) ** 2
    scaled -= scaled.mean(axis=2, keepdims=True)
    scaled *= taper.astype(np.float32)
    return fft.rfft(scaled)


def _band_powers(
    rows: np.ndarray, spectra: np.ndarray, frequencies: range, n_bands: int
) -> np.ndarray:
    """Sums over even bands, which overlap if there are frequencies enough."""
    parts = spectra.view(np.float32)[:, :, 2 * frequencies.start : 2 * frequencies.stop]
    squares = np.square(rows @ parts, dtype=np.float64)
    powers = squares[:, :, ::2] + squares[:, :, 1::2]
    if powers.shape[2] <= n_bands:
        return powers
    halves = np.add.reduceat(powers, even_starts(powers.shape[2], 2 * n_bands), axis=2)
    for _ in range(2):
        halves = halves[:, :, 1:] + halves[:, :, :-1]
    return halves[:, :, ::2]


@dataclass(frozen=True, eq=False)
class WindowMeans:
    """The mean of each sensor, or of each mix of them, in consecutive windows."""

    sensors: Sensors
    starts: np.ndarray
    whitening: np.ndarray | None = None  # the mixes
    is_shape: bool = False  # whether each sensor's level and the sample's size are taken out
    band: tuple[int, int] | None = None  # in windows: one running mean, less a slower one

    def whitened(self, sample: np.ndarray) -> Self:
        means = self._means(sample)
        rows = whitening(means - means.mean(axis=2, keepdims=True), _MOST_MIXED)
        return replace(self, whitening=rows)

    def _means(self, signals: np.ndarray) -> np.ndarray:
        lengths = np.diff(self.starts, append=by_sensor(signals).shape[2]).astype(np.float32)
        return np.add.reduceat(self.sensors(signals), self.starts, axis=2) / lengths

    def coefficients(self, signals: np.ndarray) -> np.ndarray:
        means = self._means(signals)
        means = means if self.whitening is None else self.whitening @ means
        if self.band is not None:
            fast, slow = (uniform_filter1d(means, width) for width in self.band)
            means = fast - slow
        if self.is_shape:  # a loud trial, as with a blink, then has no more say than a quiet one
            means -= means.mean(axis=2, keepdims=True)
            means /= np.sqrt(np.square(means).mean(axis=(1, 2), keepdims=True) + 1e-8)
        return means.reshape(len(means), -1)

    @property
    def n_columns(self) -> int:
        rows = self.sensors.offset if self.whitening is None else self.whitening
        return len(rows) * len(self.starts)

    def describe_columns(self) -> Iterator[Column]:
        n_rows = self.n_columns // len(self.starts)
        for row, window in np.ndindex(n_rows, len(self.starts)):
            yield Column(f"mean{window}_of_{row}", window, *self.sensors.behind([row], n_rows), ())

    def check_reads(self, shape: tuple[int, ...]) -> None:
        self.sensors.check_reads(shape)
        n_sensors, n_steps = sensors_and_steps(shape)
        require_indices(self.starts, (None,), n_steps, "starts")
        require((self.starts[1:] > self.starts[:-1]).all(), "starts")
        require(self.band is None or 0 < self.band[0] < self.band[1] < 1 << 16, "band")
        if self.whitening is not None:
            require_floats(self.whitening, (None, n_sensors), "whitening")


def even_starts(length: int, n_parts: int) -> np.ndarray:
    return np.unique(np.arange(n_parts) * length // n_parts)
