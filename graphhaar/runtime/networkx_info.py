"""Our backend, as networkx lists it. Every ``import networkx`` runs this, so it imports nothing."""


def backend_info() -> dict[str, object]:
    return {
        "backend_name": "graphhaar",
        "project": "graphhaar",
        "package": "graphhaar",
        "short_summary": "Weighted matchings by a compiled Blossom algorithm.",
        "functions": {"max_weight_matching": {}, "min_weight_matching": {}},
    }
