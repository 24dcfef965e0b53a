"""Where nodes lie: domains, and layouts from positions, edges or signals."""

from graphhaar.geometry.arrange import layout_graph
from graphhaar.geometry.domains import Domain
from graphhaar.geometry.layout import Layout
from graphhaar.geometry.recovery.learn import learn_graph
from graphhaar.geometry.recovery.recover import recover_layout, signals_follow, strays_from_order
from graphhaar.geometry.sites import Sites, lattice_sites

__all__ = [
    "Domain",
    "Layout",
    "Sites",
    "lattice_sites",
    "layout_graph",
    "learn_graph",
    "recover_layout",
    "signals_follow",
    "strays_from_order",
]
