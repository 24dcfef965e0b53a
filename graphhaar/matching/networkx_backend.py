"""What networkx loads for ``backend="graphhaar"``. The entry point is in setup.cfg."""

from typing import Any

from graphhaar.matching.by_name import max_weight_matching, min_weight_matching

__all__ = ["convert_from_nx", "convert_to_nx", "max_weight_matching", "min_weight_matching"]


def convert_from_nx(graph: Any, *arguments: Any, **options: Any) -> Any:
    """The graph itself: our functions read it afresh in each call."""
    # networkx would cache this "copy", and warn in each later call that it may be stale.
    cache = getattr(graph, "__networkx_cache__", None) or {}
    cache.get("backends", {}).pop("graphhaar", None)
    return graph


def convert_to_nx(result: Any, **options: Any) -> Any:
    return result
