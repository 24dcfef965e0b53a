"""Pooled Haar scattering: patches at every position and orientation, averaged over windows."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy import sparse

from graphhaar.fitting import all_or_nothing
from graphhaar.geometry import Layout, layout_graph, recover_layout
from graphhaar.geometry.domains import SPHERE
from graphhaar.geometry.layout import flatten_sphere
from graphhaar.graphs import GraphArrays
from graphhaar.parameters import check_count
from graphhaar.runtime.parallel import run_blocks, single_threaded_blas
from graphhaar.scattering.engine.circuit import Butterflies, Stage, Sums
from graphhaar.scattering.pairing.partition import resolve_depth
from graphhaar.scattering.pairing.table import scales_of
from graphhaar.scattering.transforms.patches import Lattice, patch_columns, patch_shape
from graphhaar.scattering.transforms.transformer import Column, ScatteringTransformer
from graphhaar.signals import spread_sample

_WINDOWS_ACROSS = {1: 16, 2: 5}  # by dimension

Sheet = tuple[Lattice, sparse.csr_array, sparse.csr_array]  # with the ways in and out of it


class PooledHaarScattering(ScatteringTransformer):
    """Haar scattering of an oriented patch at every position, averaged over windows.

    The nodes' values are interpolated onto a lattice for each orientation. Each patch of the
    lattice is scattered by pairing along its axes in turn. Like coefficients are averaged under
    Gaussian windows, and the averages go through a signed square root.

    Positions are the graph's own; or else are laid out from its edges; or, with no graph, are
    recovered from the signals. A node that gets none is passed on as a plain column.

    Parameters
    ----------
    graph : networkx graph or adjacency matrix, optional
    depth : int or "auto", default="auto"
        A patch has ``2**depth`` points, so 6 is 8 x 8. With ``"auto"`` a patch spans about a
        quarter of the layout, and a large layout gets patches of several sizes.
    max_order : int, None or "auto", default="auto"
        The most absolute values behind a coefficient; ``"auto"`` is 2, or 3 if ``invariant``.
    n_rotations : int, default=6
        Orientations of a patch within half a turn.
    window : float or "auto", default="auto"
        The distance between windows, in distances between neighbouring nodes. ``"auto"`` puts
        5 across a plane and 16 along a line or ring.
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
        self._settle(self._fit_signals(X, self.graph)[0], layout)
        self._build()
        return self

    def _learn(self, signals: np.ndarray, graph: GraphArrays | None) -> None:
        self._settle(signals, find_layout(signals, graph, self.random_state, self.n_jobs))

    def _settle(self, signals: np.ndarray, layout: Layout | None) -> None:
        """Resolve every ``"auto"`` from the size of the layout."""
        self._check_parameters()
        sample = spread_sample(signals).astype(np.float64)
        self.channel_mix_ = _principal_axes(sample) if self.decorrelate else np.eye(sample.shape[2])
        is_sphere = layout is not None and layout.domain == SPHERE
        self.invariant_ = is_sphere if self.invariant == "auto" else bool(self.invariant)
        if layout is not None and is_sphere and not self.invariant_:
            layout = flatten_sphere(layout, sample.var(axis=0).sum(axis=1))
        self.layout_ = layout

        surface = None if layout is None else layout.surface
        side, dimension = (1, 1) if surface is None else (surface.side, surface.dimension)
        is_regular = surface is None or surface.is_regular or dimension == 1
        self.depth_, self.steps_ = _patch_sizes(side, dimension, self.invariant_, is_regular)
        if self.depth != "auto":
            self.depth_, self.steps_ = resolve_depth(self.depth, signals.shape[1]), [1.0]
        max_order = (3 if self.invariant_ else 2) if self.max_order == "auto" else self.max_order
        self.max_order_ = self.depth_ if max_order is None else int(max_order)
        usual_window = max(2, side / _WINDOWS_ACROSS.get(dimension, 3))
        self.window_ = float(usual_window if self.window == "auto" else self.window)

    def _check_parameters(self) -> None:
        check_count("n_rotations", self.n_rotations, 1)
        if self.max_order not in ("auto", None):
            check_count("max_order", self.max_order, 0)
        if self.window != "auto" and not (isinstance(self.window, Real) and self.window >= 1):
            raise ValueError(f"window must be 'auto' or at least 1, got {self.window!r}.")
        if self.invariant not in ("auto", True, False):
            raise ValueError(f"invariant must be 'auto', True or False, got {self.invariant!r}.")

    def _transforms(self) -> Iterator[list[Sheet]]:
        """For each transform, the sheets that it averages."""
        if self.layout_ is None:
            return
        surface = self.layout_.surface
        placed = sparse.eye_array(self.n_features_in_, format="csr")[self.layout_.placed]
        centres = None if self.invariant_ else surface.window_centres(self.window_)

        def connect(lattice: Lattice) -> Sheet:
            return lattice, lattice.interpolation() @ placed, lattice.pooling(centres, self.window_)

        for step in self.steps_:
            charts = surface.charts(self.n_rotations)
            lattices = [Lattice(surface, chart, step, self.depth_) for chart in charts]
            sheets = run_blocks(connect, lattices, self.n_jobs)
            yield from [sheets] if self.invariant_ else ([sheet] for sheet in sheets)

    def _unplaced(self) -> np.ndarray:
        nodes = np.arange(self.n_features_in_)
        return nodes if self.layout_ is None else nodes[~self.layout_.placed]

    def _stages(self) -> Iterator[Stage]:
        for sheets in self._transforms():
            for mix in self.channel_mix_:
                for count, (lattice, interpolation, pooling) in enumerate(sheets, 1):
                    reads = Sums.of(sparse.kron(interpolation, mix[None], format="csr"))
                    butterflies, taps = lattice.butterflies(self.max_order_)
                    windows, is_last = Sums.of(pooling / len(sheets)), count == len(sheets)
                    rooted = is_last and bool(self.square_root)
                    yield Stage(reads, butterflies, taps, windows, rooted, carried=not is_last)
        if len(nodes := self._unplaced()):
            for channel in range(self.n_channels_):
                reads = Sums.picking(nodes * self.n_channels_ + channel)
                yield Stage(reads, Butterflies.join([]), np.arange(len(nodes)))

    def _describe_columns(self) -> Iterator[Column]:
        transform = -1
        for transform, sheets in enumerate(self._transforms()):
            support = sum(out @ lattice.coverage() @ into for lattice, into, out in sheets)
            windows = [tuple(sorted(nodes)) for nodes in sparse.lil_array(support).rows]
            for channel in range(self.n_channels_):
                for window, nodes in enumerate(windows):
                    for q in patch_columns(self.depth_, self.max_order_):
                        name = f"t{transform}_c{channel}_window{window}_q{q}"
                        yield Column(name, transform, channel, nodes, scales_of(q, self.depth_))
        for channel in range(self.n_channels_):
            for node in self._unplaced().tolist():
                yield Column(f"c{channel}_node{node}", transform + 1, channel, (node,), ())


def find_layout(
    signals: np.ndarray, graph: GraphArrays | None, random_state: Any, n_jobs: int | None
) -> Layout | None:
    """The graph's positions or a layout of its edges; with no graph, one from the signals."""
    if graph is not None:
        return layout_graph(graph)
    return recover_layout(signals, random_state=random_state, n_jobs=n_jobs)


def _patch_sizes(
    side: float, dimension: int, invariant: bool, is_regular: bool
) -> tuple[int, list[float]]:
    """The depth, and lattice steps that double from the nodes' own up to the largest patch."""
    # Averaging over everything forgets where a patch was, so each has to see more.
    largest, deepest = (3 / 8 * side, 8) if invariant else (side / 4, 6)
    depth = int(np.clip(dimension * round(np.log2(largest)), dimension, deepest))
    step = largest / patch_shape(depth, dimension)[0]
    if step < 1.25:
        return depth, [1.0]
    if is_regular:  # any first step but 1 would blur away the finest detail
        return depth, [2.0**doublings for doublings in range(round(np.log2(step)) + 1)]
    return depth, [step / 2**halvings for halvings in range(int(np.log2(step)), -1, -1)]


def _principal_axes(signals: np.ndarray) -> np.ndarray:
    """Orthonormal mixes of the channels, by falling variance, their largest weight positive."""
    values = (signals - signals.mean(axis=0)).reshape(-1, signals.shape[2])
    with single_threaded_blas():
        axes = np.linalg.eigh(values.T @ values).eigenvectors.T[::-1]
    return axes * np.sign(np.take_along_axis(axes, abs(axes).argmax(axis=1)[:, None], axis=1))
