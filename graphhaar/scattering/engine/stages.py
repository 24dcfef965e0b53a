"""Read the stages back from a circuit, to describe or to save them."""

from itertools import pairwise

from graphhaar.scattering.engine import circuit as flat
from graphhaar.scattering.engine.circuit import Butterflies, Circuit, Stage, Sums


def stages_of(circuit: Circuit) -> list[Stage]:
    """The inverse of :meth:`Circuit.of`."""
    stages = []
    for (first, last), options in zip(
        pairwise(circuit.bounds.tolist()), circuit.options.tolist(), strict=True
    ):
        own = [slice(*ends) for ends in zip(first, last, strict=True)]
        letters, length = circuit.letters[own[flat.LETTER]], options[flat.WORD_LENGTH]
        stages.append(
            Stage(
                reads=_rows(circuit.reads, own[flat.READ]),
                butterflies=Butterflies(*(a[own[flat.BUTTERFLY]] for a in circuit.butterflies)),
                taps=circuit.taps[own[flat.TAP]],
                windows=_rows(circuit.windows, own[flat.WINDOW]),
                rooted=bool(options[flat.ROOTED]),
                carried=bool(options[flat.CARRIED]),
                signed=bool(options[flat.SIGNED]),
                copies=circuit.copies[own[flat.COPY]],
                copy_to=options[flat.COPY_TO],
                words=letters.reshape(len(letters) // max(1, length), length),
                thresholds=circuit.thresholds[own[flat.TAP]],
            )
        )
    return stages


def _rows(sums: Sums, rows: slice) -> Sums:
    starts = sums.starts[rows.start : rows.stop + 1]
    entries = slice(starts[0], starts[-1])
    return Sums(starts - starts[0], sums.terms[entries], sums.weights[entries])
