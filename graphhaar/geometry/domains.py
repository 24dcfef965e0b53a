"""The spaces that nodes lie in: products of lines and rings, and the sphere."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from graphhaar.checks.require import require
from graphhaar.geometry.surfaces import ProductSurface, SphereSurface, Surface

_NAMES = {  # by the numbers of lines and of rings
    (1, 0): "line",
    (0, 1): "ring",
    (2, 0): "plane",
    (1, 1): "cylinder",
    (0, 2): "torus",
    (3, 0): "volume",
}


class Domain(ABC):
    """A space, apart from any nodes in it."""

    @property
    @abstractmethod
    def name(self) -> str:
        """What to call it in a sentence."""

    @property
    @abstractmethod
    def dimension(self) -> int: ...

    @property
    @abstractmethod
    def n_coordinates(self) -> int:
        """How many numbers a position takes."""

    @property
    def is_flat(self) -> bool:
        """Whether no direction comes round: a line, a plane, a volume."""
        return self.n_coordinates == self.dimension

    @property
    def is_round(self) -> bool:
        """Whether positions are unit vectors: a ring or a sphere."""
        return self in (RING, SPHERE)

    @abstractmethod
    def surface(self, positions: np.ndarray) -> Surface:
        """Scale the domain to nodes at these positions, for patches to be laid on."""


@dataclass(frozen=True)
class Product(Domain):
    """One line or ring for each axis; ``closed`` marks the rings.

    A position has one coordinate for each line, and a cosine and a sine for each ring.

    Examples
    --------
    >>> (RING * LINE).name, (RING * LINE).n_coordinates, (PLANE * PLANE).name
    ('cylinder', 3, 'lattice of 4 dimensions')
    """

    closed: tuple[bool, ...]

    @classmethod
    def flat(cls, dimension: int) -> "Product":
        return cls((False,) * dimension)

    def __mul__(self, other: "Product") -> "Product":
        return Product(self.closed + other.closed)

    @property
    def name(self) -> str:
        factors = self.closed.count(False), self.closed.count(True)
        return _NAMES.get(factors, f"lattice of {self.dimension} dimensions")

    @property
    def dimension(self) -> int:
        return len(self.closed)

    @property
    def n_coordinates(self) -> int:
        return len(self.closed) + sum(self.closed)

    def surface(self, positions: np.ndarray) -> ProductSurface:
        return ProductSurface.of(positions, self.closed)

    def check(self) -> None:
        require(type(self.closed) is tuple and set(map(type, self.closed)) == {bool}, "the domain")

    def positions_of(self, steps: np.ndarray) -> np.ndarray:
        """The positions of lattice sites, numbered from 0 on each axis; rings have no gap."""
        columns = []
        for along, is_closed in zip(steps.T.astype(np.float64), self.closed, strict=True):
            if is_closed:
                angles = 2 * np.pi * along / (along.max() + 1)
                columns += [np.cos(angles), np.sin(angles)]
            else:
                columns.append(along)
        return np.column_stack(columns)


@dataclass(frozen=True)
class UnitSphere(Domain):
    """A position is a unit vector."""

    name = "sphere"
    dimension = 2
    n_coordinates = 3

    def surface(self, positions: np.ndarray) -> SphereSurface:
        return SphereSurface(positions)


LINE = Product((False,))
RING = Product((True,))
PLANE = LINE * LINE
SPHERE = UnitSphere()
