"""Which views a model tries. Rules only say what to expect of each: held-out error decides."""

from collections.abc import Iterator
from typing import Any

from graphhaar.learners.ridge.kernels import LINEAR, NARROW
from graphhaar.scattering import HaarWords, PooledHaarScattering
from graphhaar.views.in_space import candidates_in_space, candidates_out_of_order, signal_candidates
from graphhaar.views.in_time import candidates_in_time
from graphhaar.views.maker import ViewMaker
from graphhaar.views.view import Candidate


def candidates(make: ViewMaker, scattering: Any, tries_order: bool) -> Iterator[Candidate]:
    """``tries_order`` lets a table's columns also be read as a series in their own order."""
    if scattering is None or not make.varies:
        yield from signal_candidates(make, 1.0)
    elif scattering != "auto":
        yield from _of_transformer(make, scattering)
    elif make.reading.axes.n_steps:
        yield from candidates_in_time(make)
        yield from candidates_out_of_order(make)
    else:
        yield from candidates_in_space(make, tries_order)
    if scattering == "auto":
        yield from make.faults()


def _of_transformer(make: ViewMaker, scattering: Any) -> Iterator[Candidate]:
    is_words = isinstance(scattering, HaarWords)  # they have their own scaling
    for standardize in make.standardizing(False) if is_words else make.standardizing(False, True):
        if isinstance(scattering, PooledHaarScattering):
            has_graph = make.graph is not None or make.reading.path is not None
            layout = make.given_layout if has_graph else make.recovered_layout
            view = make.pooled(scattering, standardize, layout)
        else:
            view = make.learned(scattering, standardize)
        yield Candidate(view, NARROW, 1.0)
        yield Candidate(view, LINEAR, 1.0)
