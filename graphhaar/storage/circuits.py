"""A transformer's circuit as named arrays, and the checks that it passes before a kernel runs it.

Only the stages are stored. The sizes of the kernel's scratch space are derived from them again,
so a file cannot understate those.
"""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from graphhaar.checks.require import require, require_count, require_floats, require_indices
from graphhaar.scattering.engine.circuit import (
    LETTERS_AT_ONCE,
    PRUNED,
    ZERO,
    Butterflies,
    Circuit,
    Stage,
    Sums,
)
from graphhaar.scattering.engine.stages import stages_of

_MOST_CELLS = 1 << 31  # kernels number cells in 32 bits
_CELLS_PER_OPERATION = 16  # a cell that nothing touches is a gap between maps, and those are few
_LONGEST_WORD = 24  # letters; a longer word has more columns than memory holds for a few samples

_SWITCHES = ("rooted", "carried", "signed", "copy_to")
_ARRAYS = (
    "reads.starts",
    "reads.terms",
    "reads.weights",
    "butterflies.cells",
    "butterflies.weights",
    "taps",
    "windows.starts",
    "windows.terms",
    "windows.weights",
    "copies",
    "words",
    "thresholds",
)


def circuit_parts(circuit: Circuit) -> dict[str, Any]:
    """For each field of a stage, its value in every stage."""
    stages = stages_of(circuit)
    return {name: np.array(list(map(attrgetter(name), stages))) for name in _SWITCHES} | {
        name: _pack(list(map(attrgetter(name), stages))) for name in _ARRAYS
    }


def circuit_from(parts: dict[str, Any]) -> Circuit:
    columns = [parts[name].tolist() for name in _SWITCHES]
    columns += [_unpack(name, **parts[name]) for name in _ARRAYS]
    rows = (dict(zip(_SWITCHES + _ARRAYS, row, strict=True)) for row in zip(*columns, strict=True))
    return checked_circuit([_stage(row.__getitem__) for row in rows])


def checked_circuit(stages: Sequence[Stage]) -> Circuit:
    """Join the stages, if they stay within their cells. What they read is the caller's to check."""
    require(stages and not stages[-1].carried, "the last stage")
    for stage in stages:
        _check_arrays(stage)
    circuit = Circuit.of(stages)
    require(circuit.n_columns and circuit.n_operations, "the circuit")
    n_touched = circuit.n_operations + circuit.reads.n_sums
    require(circuit.n_cells <= _CELLS_PER_OPERATION * n_touched, "the number of cells")
    for stage, following in zip(stages, [*stages[1:], stages[-1]], strict=True):
        require(not stage.carried or stage.n_outputs == following.n_outputs, "a carried stage")
        reach = int(stage.windows.terms.max(initial=0))
        require_indices(stage.taps, (len(stage.taps),), circuit.n_cells - reach, "a window")
        require_indices(stage.copies, (len(stage.copies),), circuit.n_cells, "a copy", ZERO)
    return circuit


def _stage(field: Callable[[str], Any]) -> Stage:
    return Stage(
        reads=Sums(*(field(f"reads.{name}") for name in Sums._fields)),
        butterflies=Butterflies(*(field(f"butterflies.{name}") for name in Butterflies._fields)),
        windows=Sums(*(field(f"windows.{name}") for name in Sums._fields)),
        **{name: field(name) for name in _SWITCHES + _ARRAYS if "." not in name},
    )


def _check_arrays(stage: Stage) -> None:
    for name, (starts, terms, weights) in ("a read", stage.reads), ("a window", stage.windows):
        require_indices(terms, (len(terms),), _MOST_CELLS, name)
        require_floats(weights, terms.shape, name)
        require_indices(starts, (len(starts),), len(terms) + 1, name)
        is_rising = (starts[1:] >= starts[:-1]).all()
        require(is_rising and starts[0] == 0 and starts[-1] == len(terms), name)

    cells, weights = stage.butterflies
    require_indices(cells, (len(cells), 5), _MOST_CELLS, "a pairing", PRUNED)
    require(cells.dtype == np.int64 and (cells >= (0, 0, 0, PRUNED, 1)).all(), "a pairing")
    require_floats(weights, (len(cells), 2), "a pairing")

    require_count(stage.copy_to, 0, _MOST_CELLS, "a copy")
    require({stage.rooted, stage.carried, stage.signed} <= {False, True}, "a switch")
    n_words, length = stage.words.shape
    require_indices(stage.words, (n_words, length), len(stage.taps), "a word")
    require_count(length, LETTERS_AT_ONCE if n_words else 0, _LONGEST_WORD, "a word")
    if stage.thresholds is not None:
        require(stage.thresholds.shape == stage.taps.shape, "a threshold")
        require(not np.isnan(stage.thresholds).any(), "a threshold")


def _pack(arrays: list[np.ndarray]) -> dict[str, np.ndarray]:
    """Join the distinct arrays; the channels of a transform share most of theirs."""
    places: dict[tuple[tuple[int, ...], bytes], int] = {}
    uses = [places.setdefault((array.shape, array.tobytes()), len(places)) for array in arrays]
    return {
        "values": np.frombuffer(b"".join(content for _, content in places), arrays[0].dtype),
        "shapes": np.array([shape for shape, _ in places]),
        "uses": np.array(uses),
    }


def _unpack(
    name: str, values: np.ndarray, shapes: np.ndarray, uses: np.ndarray
) -> list[np.ndarray]:
    require_indices(shapes, shapes.shape[:2], _MOST_CELLS, name)
    require_indices(uses, (len(uses),), len(shapes), name)
    ends = shapes.prod(axis=1).cumsum()
    require(values.shape == (ends[-1],), name)
    pieces = np.split(values, ends[:-1])
    return [pieces[use].reshape(shapes[use]) for use in uses.tolist()]
