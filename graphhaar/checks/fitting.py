"""A fit that is all or nothing."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Fit = TypeVar("Fit", bound=Callable[..., Any])


def all_or_nothing(fit: Fit) -> Fit:
    """Leave the estimator as it was if ``fit`` fails or is interrupted.

    Kernels trust their indices, so half of a new fit must never meet half of an old one.
    """

    @wraps(fit)
    def guarded(self: Any, *arguments: Any, **keywords: Any) -> Any:
        before = dict(vars(self))
        try:
            return fit(self, *arguments, **keywords)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Fit, guarded)
