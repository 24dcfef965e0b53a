"""Pooled Haar scattering: patches at every position and orientation, averaged over windows."""

from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from numbers import Real
from operator import add
from typing import Any, Self

import numpy as np

from graphhaar.checks.arrays import float_type
from graphhaar.checks.fitting import all_or_nothing
from graphhaar.checks.parameters import check_count, check_switch
from graphhaar.checks.require import require, require_count, require_floats
from graphhaar.geometry import Layout, layout_graph, recover_layout
from graphhaar.geometry.domains import SPHERE
from graphhaar.geometry.layout import flatten_sphere
from graphhaar.geometry.surfaces import Surface
from graphhaar.graphs import GraphArrays
from graphhaar.inputs.signals import spread_sample
from graphhaar.runtime.parallel import run_blocks, single_threaded_blas, slices
from graphhaar.scattering.engine.circuit import TAP, Stage, Sums
from graphhaar.scattering.engine.stages import stages_of
from graphhaar.scattering.neighbors.pyramid import Pyramid
from graphhaar.scattering.pairing.partition import resolve_depth
from graphhaar.scattering.pairing.table import scales_of
from graphhaar.scattering.transforms.columns import Column
from graphhaar.scattering.transforms.on_pyramid import USUAL_WINDOWS, PyramidScattering
from graphhaar.scattering.transforms.patches import (
    Lattice,
    WindowShape,
    count_patch_columns,
    patch_columns,
    patch_shape,
    window_inputs,
)
from graphhaar.scattering.transforms.transformer import ScatteringTransformer

DEEPEST_BY_DEFAULT = 8
_WINDOWS_ACROSS = {1: 16, 2: 5}  # by dimension; either way, a few dozen windows in all
_WINDOWS_ACROSS_VOLUME = 3
_NARROWEST_WINDOW = 2  # by default


class PooledHaarScattering(ScatteringTransformer):
    """Haar scattering of an oriented patch at every position, averaged over windows.

    The nodes' values are interpolated onto a lattice for each orientation. Each patch of the
    lattice is scattered by pairing along its axes in turn. Like coefficients are averaged under
    Gaussian windows, and the averages go through a signed square root.

    Positions are the graph's own; or else are laid out from its edges; or, with no graph, are
    recovered from the signals, failing which the columns form a line in their own order. A node
    that gets none is passed on as a plain column.

    A graph with no layout, such as a mesh or a road network, is pooled along its edges instead.
    Each node pairs with all its neighbours, and matched pairs are joined level by level into
    windows. No orientation is needed, so ``n_rotations`` plays no part.

    Parameters
    ----------
    graph : networkx graph or adjacency matrix, optional
    depth : int or "auto", default="auto"
        A patch has ``2**depth`` points, so 6 is 8 x 8. With ``"auto"`` a patch spans about a
        quarter of the layout, and a large layout gets patches of several sizes. Along edges it
        is the number of levels at which differences are taken; by default, all up to the windows.
    max_order : int, None or "auto", default="auto"
        The most absolute values behind a coefficient; ``"auto"`` is 2, or 3 if ``invariant``.
    n_rotations : int, default=6
        Orientations of a patch within half a turn. Off a plane or a sphere, there is at most one
        for each axis, which is then paired along first.
    window : float or "auto", default="auto"
        The distance between windows, in distances between neighbouring nodes. ``"auto"`` puts
        16 along a line or ring, 5 across a surface and 3 across a volume. Along edges a window
        has about ``window**2`` nodes, and ``"auto"`` makes about 40 windows.
    invariant : bool or "auto", default="auto"
        Average over all positions and orientations, so that turning the signal on a ring or
        sphere changes nothing. ``"auto"`` does so on a sphere. With ``False``, the cap of the
        sphere on which the signals vary is flattened, and gets windows like any plane.
    decorrelate : bool, default=False
        Scatter the principal components of the channels; for photographs they are close to YUV.
    square_root : bool, default=True
        With ``False`` the averages are output as they are, as in the paper.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
    verbose : bool, default=False

    Attributes
    ----------
    layout_ : Layout or None
        The positions in use.
    on_pyramid_ : PyramidScattering or None
        What pools along the edges, if there is no layout.
    depth_, max_order_, window_, invariant_
        The settings in use.
    steps_ : list of float
        The spacing of the lattice for each size of patch.
    channel_mix_ : ndarray of shape (n_channels, n_channels)
        Each row weights the input's channels to give one that is scattered.

    Examples
    --------
    >>> from graphhaar import Ring
    >>> X = np.random.default_rng(0).random((3, 64))
    >>> pooled = PooledHaarScattering(Ring(64), invariant=True).fit(X)
    >>> np.allclose(pooled.transform(X), pooled.transform(np.roll(X, 5, axis=1)))
    True
    """

    _fields = (
        *ScatteringTransformer._fields,
        *("layout_", "depth_", "max_order_", "steps_", "window_", "invariant_", "channel_mix_"),
        "on_pyramid_",
    )

    def __init__(
        self,
        graph: Any = None,
        depth: int | str = "auto",
        max_order: int | str | None = "auto",
        n_rotations: int = 6,
        window: float | str = "auto",
        invariant: bool | str = "auto",
        decorrelate: bool = False,
        square_root: bool = True,
        *,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.graph = graph
        self.depth = depth
        self.max_order = max_order
        self.n_rotations = n_rotations
        self.window = window
        self.invariant = invariant
        self.decorrelate = decorrelate
        self.square_root = square_root
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit_layout(self, X: Any, layout: Layout | None) -> Self:
        """Like :meth:`fit`, with positions that have been found already."""
        self._settle(*self._fit_signals(X, self.graph), layout)
        self._build()
        return self

    def _learn(self, signals: np.ndarray, graph: GraphArrays | None) -> None:
        self._settle(signals, graph, find_layout(signals, graph, self.random_state, self.n_jobs))

    def _settle(
        self, signals: np.ndarray, graph: GraphArrays | None, layout: Layout | None
    ) -> None:
        """Resolve every ``"auto"`` from the size of the layout."""
        self._check_parameters()
        self.channel_mix_ = np.eye(signals.shape[2])
        if self.decorrelate:
            self.channel_mix_ = _principal_axes(spread_sample(signals).astype(np.float64))
        self.layout_: Layout | None = None
        self.on_pyramid_: PyramidScattering | None = None
        if layout is None and graph is not None:
            self._settle_on_edges(graph)
        else:
            self._settle_on_layout(signals, layout or Layout.line(signals.shape[1]))

    def _settle_on_edges(self, graph: GraphArrays) -> None:
        pyramid, n_nodes = Pyramid.of(graph.adjacency()), graph.n_nodes
        self.invariant_, self.steps_ = self.invariant != "auto" and bool(self.invariant), [1.0]
        n_windows = min(USUAL_WINDOWS, n_nodes / _NARROWEST_WINDOW**2)
        if self.window != "auto":
            n_windows = n_nodes / float(self.window) ** 2
        level = pyramid.level_with(1 if self.invariant_ else n_windows)
        depth = level + 1 if self.depth == "auto" else resolve_depth(self.depth, n_nodes)
        self.depth_ = min(depth, len(pyramid.parents))  # the last level has no edges
        level = max(level, self.depth_ - 1)
        self._settle_order()
        self.window_ = float(np.sqrt(n_nodes / pyramid.n_sets[level]))
        sizes = self.n_channels_, level, self.depth_, range(self.max_order_ + 1)
        self.on_pyramid_ = PyramidScattering(pyramid, *sizes, square_root=bool(self.square_root))

    def _settle_on_layout(self, signals: np.ndarray, layout: Layout) -> None:
        is_sphere = layout.domain == SPHERE
        self.invariant_ = is_sphere if self.invariant == "auto" else bool(self.invariant)
        if is_sphere and not self.invariant_:
            variances = spread_sample(signals).astype(np.float64).var(axis=0)
            layout = flatten_sphere(layout, variances.sum(axis=1))
        self.layout_ = layout

        side, dimension = layout.surface.side, layout.domain.dimension
        self.depth_, self.steps_ = _patch_sizes(layout.surface, self.invariant_)
        if self.depth != "auto":
            self.depth_, self.steps_ = resolve_depth(self.depth, signals.shape[1]), [1.0]
        self._settle_order()
        usual_window = max(
            _NARROWEST_WINDOW, side / _WINDOWS_ACROSS.get(dimension, _WINDOWS_ACROSS_VOLUME)
        )
        self.window_ = float(usual_window if self.window == "auto" else self.window)

    def _settle_order(self) -> None:
        max_order = (3 if self.invariant_ else 2) if self.max_order == "auto" else self.max_order
        self.max_order_ = self.depth_ if max_order is None else int(max_order)

    def _check_parameters(self) -> None:
        check_count("n_rotations", self.n_rotations, 1)
        if self.max_order not in ("auto", None):
            check_count("max_order", self.max_order, 0)
        if self.window != "auto" and not (isinstance(self.window, Real) and self.window >= 1):
            raise ValueError(f"window must be 'auto' or at least 1, got {self.window!r}.")
        check_switch("invariant", self.invariant)

    def coefficients(
        self, signals: np.ndarray, n_jobs: int | None = 1, progress: str | None = None
    ) -> np.ndarray:
        if self.on_pyramid_ is None:
            return super().coefficients(signals, n_jobs, progress)
        if self.decorrelate:
            channels = signals.reshape(*signals.shape[:2], -1)
            signals = channels @ self.channel_mix_.T.astype(float_type(signals))
        return self.on_pyramid_.coefficients(signals, n_jobs, progress)

    @property
    def n_columns(self) -> int:
        return (self.on_pyramid_ or self._circuit).n_columns

    def _stages(self) -> Iterator[Stage]:
        if self.layout_ is not None:
            yield from self._patch_stages(self.layout_.surface, WindowShape())
        yield from self._plain_stages()

    def _patch_stages(self, surface: Surface, shape: WindowShape) -> Iterator[Stage]:
        """A stage for each size of patch, chart and channel; if invariant, charts are averaged."""
        centres = None if self.invariant_ else surface.window_centres(self.window_)
        charts = list(surface.charts(self.n_rotations))
        n_averaged = len(charts) if self.invariant_ else 1

        def on_one_channel(lattice: Lattice) -> Stage:
            butterflies, taps = lattice.butterflies(self.max_order_)
            windows = Sums.of(lattice.pooling(centres, self.window_, shape))
            windows = windows._replace(weights=windows.weights / n_averaged)
            return Stage(Sums.of(lattice.interpolation()), butterflies, taps, windows, carried=True)

        placed = np.flatnonzero(self._placed())
        for step in self.steps_:
            lattices = [Lattice(surface, chart, step, self.depth_) for chart in charts]
            stages = run_blocks(on_one_channel, lattices, self.n_jobs)
            for averaged in slices(len(stages), n_averaged):
                for mix in self.channel_mix_:
                    *first, last = (
                        stage._replace(reads=_of_channels(stage.reads, placed, mix))
                        for stage in stages[averaged]
                    )
                    yield from first
                    yield last._replace(carried=False, rooted=bool(self.square_root))

    def _plain_stages(self) -> Iterator[Stage]:
        if len(nodes := np.flatnonzero(~self._placed())):
            for channel in range(self.n_channels_):
                reads = Sums.picking(nodes * self.n_channels_ + channel)
                yield Stage(reads, taps=np.arange(len(nodes)))

    def _placed(self) -> np.ndarray:
        """With no layout the circuit only copies its input, as it did in files of version 1."""
        return np.zeros(self.n_features_in_, bool) if self.layout_ is None else self.layout_.placed

    def describe_columns(self) -> Iterator[Column]:
        if self.on_pyramid_ is not None:
            yield from self.on_pyramid_.describe_columns()
            return
        unplaced, transform = np.flatnonzero(~self._placed()).tolist(), -1
        columns = patch_columns(self.depth_, self.max_order_)
        scales = [scales_of(q, self.depth_) for q in columns]
        for transform, windows in enumerate(self._window_nodes()):
            for channel in range(self.n_channels_):
                for window, nodes in enumerate(windows):
                    for q, levels in zip(columns, scales, strict=True):
                        name = f"t{transform}_c{channel}_window{window}_q{q}"
                        yield Column(name, transform, channel, nodes, levels)
        for channel in range(self.n_channels_):
            for node in unplaced:
                yield Column(f"c{channel}_node{node}", transform + 1, channel, (node,), ())

    def _window_nodes(self) -> Iterator[list[tuple[int, ...]]]:
        """For each transform, the nodes under each window, as the circuit itself has them."""
        stages, n_channels = stages_of(self._circuit), self.n_channels_
        if not self._placed().all():
            del stages[-n_channels:]
        ends = [0, *(count for count, stage in enumerate(stages, 1) if not stage.carried)]
        for start, stop in list(pairwise(ends))[::n_channels]:
            n_inputs = self.n_features_in_ * n_channels
            reached = reduce(add, (window_inputs(stage, n_inputs) for stage in stages[start:stop]))
            rows = np.split(reached.indices // n_channels, reached.indptr[1:-1])
            yield [tuple(np.unique(nodes).tolist()) for nodes in rows]

    def _check(self) -> None:
        super()._check()
        self._check_settings()
        if self.on_pyramid_ is not None:
            require(type(self.on_pyramid_) is PyramidScattering, "on_pyramid_")
            self.on_pyramid_.check_reads(self.axes_.shape)
        if self.layout_ is not None:
            n_taps = np.diff(self._circuit.bounds[:2, TAP]).item()
            require(n_taps == count_patch_columns(self.depth_, self.max_order_), "depth_")

    def _check_settings(self) -> None:
        n_nodes = self.n_features_in_
        require_count(self.depth_, 0, max(DEEPEST_BY_DEFAULT, n_nodes.bit_length()), "depth_")
        require_count(self.max_order_, 0, np.inf, "max_order_")
        require(self.window_ >= 1, "window_")
        steps = np.array(self.steps_)  # they double, from the nodes' own spacing up
        is_doubling = (steps[1:] > 1.9 * steps[:-1]).all()
        require(1 <= steps[0] <= steps[-1] <= n_nodes and is_doubling, "steps_")
        require_floats(self.channel_mix_, (self.n_channels_,) * 2, "channel_mix_")
        if self.layout_ is not None:
            require(len(self.layout_.positions) == n_nodes, "the number of nodes")


def find_layout(
    signals: np.ndarray, graph: GraphArrays | None, random_state: Any, n_jobs: int | None
) -> Layout | None:
    """The graph's positions or a layout of its edges; with no graph, one from the signals."""
    if graph is not None:
        return layout_graph(graph)
    return recover_layout(signals, random_state=random_state, n_jobs=n_jobs)


def _of_channels(reads: Sums, nodes: np.ndarray, mix: np.ndarray) -> Sums:
    """Turn sums over these nodes into sums over the inputs, with a weight for each channel."""
    channels = np.flatnonzero(mix)
    terms = nodes[reads.terms, None] * len(mix) + channels
    weights = np.outer(reads.weights, mix[channels])
    return Sums(reads.starts.astype(np.int64) * len(channels), terms.ravel(), weights.ravel())


def _patch_sizes(surface: Surface, invariant: bool) -> tuple[int, list[float]]:
    """The depth, and lattice steps that double from the nodes' own up to the largest patch."""
    side, dimension = surface.side, surface.dimension
    # Averaging over everything forgets where a patch was, so each has to see more.
    largest, deepest = (3 / 8 * side, DEEPEST_BY_DEFAULT) if invariant else (side / 4, 6)
    depth = int(np.clip(dimension * round(np.log2(largest)), dimension, deepest))
    step = largest / patch_shape(depth, dimension)[0]
    if step < 1.25:
        return depth, [1.0]
    if surface.is_regular or dimension == 1:  # any first step but 1 would blur the finest detail
        return depth, [2.0**doublings for doublings in range(round(np.log2(step)) + 1)]
    return depth, [step / 2**halvings for halvings in range(int(np.log2(step)), -1, -1)]


def _principal_axes(signals: np.ndarray) -> np.ndarray:
    """Orthonormal mixes of the channels, by falling variance, their largest weight positive."""
    values = (signals - signals.mean(axis=0)).reshape(-1, signals.shape[2])
    with single_threaded_blas():
        axes = np.linalg.eigh(values.T @ values).eigenvectors.T[::-1]
    return axes * np.sign(np.take_along_axis(axes, abs(axes).argmax(axis=1)[:, None], axis=1))
