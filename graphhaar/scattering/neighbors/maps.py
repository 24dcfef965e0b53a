"""The maps of a signal: what one or two neighbour steps, and diffusion wavelets, make of it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphhaar.scattering.neighbors.step import Neighbors, neighbor_mean, smooth, step

_DIFFUSION_TIMES = 2, 4, 8, 16  # saved models number the maps, so these are part of the format


class Map(NamedTuple):
    name: str
    n_steps: int  # a node's value depends on the nodes up to so many edges away


MAPS = (
    Map("own", 0),
    *(Map(name, 1) for name in ("sum", "mean", "max", "min", "variation")),
    *(Map(f"{name}_of_sum", 2) for name in ("sum", "max", "min")),
    *(Map(name, 2) for name in ("max_of_max", "mean_of_mean", "mean_of_variation")),
    *(
        Map(f"{name}{time}", time + more)
        for time in _DIFFUSION_TIMES
        for name, more in (("smooth", 0), ("wavelet", 0), ("envelope", 2))
    ),
)


def maps(graph: Neighbors, signals: np.ndarray, n_jobs: int | None = 1) -> Iterator[np.ndarray]:
    """Yield the :data:`MAPS` in turn, each of the shape of ``signals``; few are held at once.

    At time k, "smooth" is ``P^k x``, "wavelet" is ``W = P^(k/2) x - P^k x``, and "envelope" is
    ``P² |W|``, where ``P`` is :func:`smooth`.
    """
    yield signals
    first = step(graph, signals, n_jobs)
    yield from first
    second = step(graph, first.total, n_jobs)
    yield from (second.total, second.largest, second.smallest)
    del second
    yield step(graph, first.largest, n_jobs).largest
    yield neighbor_mean(graph, first.mean, n_jobs)
    yield neighbor_mean(graph, first.variation, n_jobs)
    finer = (signals + first.mean) / 2
    del first
    for time in _DIFFUSION_TIMES:
        coarser = smooth(graph, finer, time // 2, n_jobs)
        wavelet = finer - coarser
        yield from (coarser, wavelet, smooth(graph, np.abs(wavelet), 2, n_jobs))
        finer = coarser
