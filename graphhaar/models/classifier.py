"""The classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from graphhaar.checks.fitting import all_or_nothing
from graphhaar.checks.parameters import check_count
from graphhaar.checks.require import require, require_shape
from graphhaar.learners import GaussianSVC
from graphhaar.learners.labels import class_weights, encode_labels
from graphhaar.learners.svm.estimator import check_sample_limit
from graphhaar.models.blend.calibration import Curve
from graphhaar.models.blend.members import Blend
from graphhaar.models.blend.targets import Targets
from graphhaar.models.model import BlendModel


def _is_calibrated(model: "HaarScatteringClassifier") -> bool:
    if getattr(model, "curve_", True) is None:
        raise AttributeError("This model was saved without a calibration: fit it again.")
    return True


class HaarScatteringClassifier(ClassifierMixin, BlendModel):
    """Classify series, recordings of many sensors, images, or signals on any graph.

    The model is a blend. Each *view* of the signals (sign words, scattering, band covariances,
    spectra, the signals themselves) is fitted by linear or Gaussian ridge, whose held-out
    predictions come in closed form. Those choose each view's penalty and weight, and calibrate the
    probabilities. Large sets end in feature selection and an SVM, and very large ones in ridge
    from streamed sums. Missing readings are filled in, and series may differ in length.

    A setting fixes its own stage and no other. ``scattering`` fixes the view. Any of
    ``n_components``, ``C``, ``gamma`` and ``normalize`` makes the learner the paper's:
    :class:`OrthogonalLeastSquares` and :class:`GaussianSVC`. With both, it is the paper's pipeline.

    Parameters
    ----------
    graph : networkx graph or adjacency matrix, optional
        On the nodes or sensors. Without one, the geometry is learned from the signals.
    scattering : "auto", None or a transformer, default="auto"
    n_components : int, None or "auto", default="auto"
        How many features OLS keeps; ``None`` skips it, as ``"auto"`` does on small data.
    standardize : bool or "auto", default="auto"
        Scale each node to unit variance first.
    C : float or "auto", default="auto"
    gamma : float or "auto", default="auto"
        Of the SVM, whose input has unit mean square norm; ``"auto"`` is 1.
    cv : int, splitter or iterable of splits, optional
        What to hold out. By default each of the ``groups``; or stretches of samples, if
        consecutive ones are alike; or else each sample, with its copies.
    time : bool or "auto", default="auto"
        Whether the last axis is time, as in ``(n_samples, n_sensors, n_times)``, or channels.
        ``"auto"`` says time from 8 steps, and also tries a table's columns as a series.
    sampling_rate : float, optional
        In Hz. MNE's ``Epochs`` bring their own, and are refused at prediction if it differs.
    normalize : bool or "auto", default="auto"
        Scale each sample's features to unit norm for the SVM, rather than all by one factor.
    class_weight : dict or "balanced", optional
        Probabilities are those of samples so weighted.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
    verbose : bool, default=False

    Attributes
    ----------
    classes_ : ndarray
    axes_ : Axes
        What each axis of the input was taken to mean.
    members_ : tuple of Member
        Each has a ``view``, an ``ols``, a ``learner`` and a ``weight``. The heaviest is first.
    scattering_, ols_, svm_
        The heaviest member's transformer, selection and SVM; ``None`` for one that it lacks.
    cv_results_ : dict of lists
        A row for each view and kernel that was tried, with its ``mean_test_score`` and ``weight``.
    best_index_ : int
        The heaviest row of ``cv_results_``.

    Examples
    --------
    >>> from graphhaar import Ring
    >>> ring = Ring(32)
    >>> smooth = ring.sample_gaussian(100, correlation=(1, 0.45), random_state=1)
    >>> rough = ring.sample_gaussian(100, correlation=(1, -0.45), random_state=2)
    >>> X, y = np.vstack([smooth, rough]), np.repeat(["smooth", "rough"], 100)
    >>> model = HaarScatteringClassifier(ring).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.95
    True
    >>> model.predict_proba(X[:1]).round().tolist()
    [[0.0, 1.0]]
    """

    _fields = *BlendModel._fields, "classes_", "curve_"

    def __init__(
        self,
        graph: Any = None,
        scattering: Any = "auto",
        n_components: Any = "auto",
        standardize: bool | str = "auto",
        C: float | str = "auto",
        gamma: float | str = "auto",
        cv: Any = None,
        *,
        time: bool | str = "auto",
        sampling_rate: float | None = None,
        normalize: bool | str = "auto",
        class_weight: dict | str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.graph = graph
        self.scattering = scattering
        self.n_components = n_components
        self.standardize = standardize
        self.C = C
        self.gamma = gamma
        self.cv = cv
        self.time = time
        self.sampling_rate = sampling_rate
        self.normalize = normalize
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Weigh the views and train them. Samples of the same ``groups`` are held out together.

        A ``sample_weight`` of 2 counts as two copies of the sample, and one of 0 as none.
        """
        if self.n_components not in ("auto", None):
            check_count("n_components", self.n_components, 1)
        fitted = self._fit(X, y, groups, sample_weight)
        last, mean = fitted.last, fitted.last.hold_out.targets.mean()
        self.curve_: Curve | None = Curve.fit(fitted.held_out, last.targets, mean)
        return self

    @property
    def _svm_settings(self) -> dict[str, Any]:
        names = "n_components", "normalize", "C", "gamma"
        return {name: getattr(self, name) for name in names if getattr(self, name) != "auto"}

    def _read_targets(self, y: Any, weights: np.ndarray) -> Targets:
        classes, codes = encode_labels(y, len(weights))
        if self._svm_settings:
            check_sample_limit(len(weights))
        is_seen = np.bincount(codes, weights) > 0  # as if samples without weight were not there
        if is_seen.sum() < 2:
            raise ValueError("Only one class has any weight; at least two classes are needed.")
        # A class of no weight is never predicted, but every learner still has a score for it.
        factors = class_weights(self.class_weight, classes, codes, weights)
        weights = weights * np.maximum(factors, 1e-6)[codes]
        self.classes_ = classes[is_seen]
        return Targets((is_seen.cumsum() - 1).clip(0)[codes], weights, self.classes_)

    def predict(self, X: Any) -> np.ndarray:
        """Return the class of each signal."""
        codes = self._scores(X)[0].argmax(axis=1)
        return self.classes_[codes]

    @available_if(_is_calibrated)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's calibrated probability; the largest is that of :meth:`predict`.

        The further a sample lies outside the training range, the more even they are.
        """
        scores, trust = self._scores(X)
        assert self.curve_ is not None
        trust = np.maximum(trust, 1e-3)[:, None]  # enough to keep the largest where it is
        return trust * self.curve_.keeping_winners(scores) + (1 - trust) / len(self.classes_)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return a score for each signal and class, or for the second class of two.

        The paper's pipeline returns its SVM's own.
        """
        scores = self._scores(X, _decisions)[0]
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def _check(self) -> None:
        require_shape(self.classes_, (None,), "classes_")
        self._check_blend(len(self.classes_))
        require(self.curve_ is None or len(self.curve_.offsets) == len(self.classes_), "curve_")
        n_counted = len(self.training_.class_counts) if self.training_ else 0
        require(n_counted in (0, len(self.classes_)), "class_counts")
        for member in self.members_:
            own = getattr(member.learner, "classes_", self.classes_)
            require(np.array_equal(self.classes_, own), "classes_")


def _decisions(blend: Blend, block: Any) -> np.ndarray:
    first, *others = blend.members
    if isinstance(first.learner, GaussianSVC) and not (
        others or blend.intercept.any() or first.curve
    ):
        return first.learner.decision_function(first.inputs(first.view(block)))
    scores = blend.scores_of(block)
    return (scores[:, 1] - scores[:, 0]) / 2 if scores.shape[1] == 2 else scores
