"""A fitted forecaster in words."""

from typing import Any

import numpy as np

from graphhaar.inputs.axes import counted
from graphhaar.models.forecasting.members import member_names
from graphhaar.models.summary import Summary


def summarise(model: Any) -> Summary:
    n_steps, n_missing, n_edges = model.counts_
    outlook, validation = model.outlook_, model.validation_
    pace = f", one every {model.clock_}" if model.clock_ else " without time stamps"
    graph = "no graph" if n_edges is None else f"a graph of {counted(n_edges, 'edge')}"
    sensors = counted(model.n_features_in_, "sensor")
    lines = [type(model).__name__, f"Read {sensors} over {n_steps:,} steps{pace}, and {graph}."]
    if n_missing:
        lines.append(f"Did without {counted(n_missing, 'missing or faulty reading')}.")
    periods = " and ".join(f"{period:,}" for period in outlook.periods)
    lines.append(f"Allows for cycles of {periods} steps." if periods else "Found no cycle.")

    names, weights = member_names(outlook.periods), model.mixes_[-1].weights.mean(axis=(0, 1))
    lines.append("Blends these forecasts:")
    order = [member for member in np.argsort(-weights) if round(weights[member], 2)]
    lines += [f"  {weights[member]:4.0%}  {names[member]}" for member in order]

    lines.append(f"Mean absolute error on the last {validation.n_steps:,} steps, held out:")
    steps = sorted({0, (outlook.horizon - 1) // 2, outlook.horizon - 1})
    lines.append(f"  {'steps ahead':<20}" + "".join(f"{ahead + 1:>10}" for ahead in steps))
    for column, name in enumerate(["the blend", *names[: 1 + len(outlook.periods)]]):
        errors = validation.errors[steps, column]
        lines.append(f"  {name:<20}" + "".join(f"{error:>10.4g}" for error in errors))
    return Summary("\n".join(lines))
