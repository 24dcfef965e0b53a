"""Where the nodes lie: on a line, a ring, a plane or a sphere."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Layout:
    """Positions for the nodes of a graph, in one of four spaces.

    Attributes
    ----------
    kind : {"line", "ring", "plane", "sphere"}
    positions : ndarray of shape (n_nodes, n_coordinates)
        One coordinate on a line and two in the plane, in arbitrary units; unit vectors of two
        coordinates on a ring and three on a sphere. A node that is not placed has a row of NaN.
    fit : float
        How well the positions fit what they were found from, from 0 to 1.
    """

    kind: str
    positions: np.ndarray
    fit: float

    @property
    def placed(self) -> np.ndarray:
        """A mask of the nodes that have a position."""
        return ~np.isnan(self.positions[:, 0])

    @property
    def is_round(self) -> bool:
        """Whether the positions are unit vectors."""
        return self.kind in ("ring", "sphere")
