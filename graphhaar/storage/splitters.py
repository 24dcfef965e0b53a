"""scikit-learn's splitters, which a ``cv`` parameter may hold."""

import inspect
from typing import Any

from sklearn import model_selection

SPLITTERS: dict[str, type] = {
    name: getattr(model_selection, name)
    for name in (
        "GroupKFold",
        "GroupShuffleSplit",
        "KFold",
        "LeaveOneGroupOut",
        "LeaveOneOut",
        "LeavePGroupsOut",
        "LeavePOut",
        "PredefinedSplit",
        "RepeatedKFold",
        "RepeatedStratifiedKFold",
        "ShuffleSplit",
        "StratifiedGroupKFold",
        "StratifiedKFold",
        "StratifiedShuffleSplit",
        "TimeSeriesSplit",
    )
}


def splitter_arguments(splitter: Any) -> dict[str, Any]:
    known = vars(splitter) | getattr(splitter, "cvargs", {})  # where repeated ones keep n_splits
    return {name: known[name] for name in inspect.signature(type(splitter)).parameters}
