"""Where nodes lie: domains, and layouts from positions, edges or signals."""

from graphhaar.geometry.arrange import layout_graph
from graphhaar.geometry.layout import Layout
from graphhaar.geometry.recovery.learn import learn_graph
from graphhaar.geometry.recovery.recover import recover_layout

__all__ = ["Layout", "layout_graph", "learn_graph", "recover_layout"]
