"""The classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from graphhaar.checks.fitting import all_or_nothing
from graphhaar.checks.parameters import check_count
from graphhaar.learners import GaussianSVC
from graphhaar.learners.labels import class_weights, encode_labels
from graphhaar.learners.svm.estimator import check_sample_limit
from graphhaar.models.blend.calibration import fit_curve, probabilities
from graphhaar.models.blend.fitting import Fitted, fit_pipeline
from graphhaar.models.blend.members import Blend
from graphhaar.models.blend.targets import Targets
from graphhaar.models.blend.weighing import NARROW, Candidate
from graphhaar.models.model import BlendModel
from graphhaar.models.views.in_space import views_of
from graphhaar.models.views.maker import ViewMaker

_PIPELINE_SETTINGS = "n_components", "normalize", "C", "gamma"


def _is_calibrated(model: "HaarScatteringClassifier") -> bool:
    if getattr(model, "slope_", 1.0) is None:
        raise AttributeError("This model was saved without a calibration: fit it again.")
    return True


class HaarScatteringClassifier(ClassifierMixin, BlendModel):
    """Classify series, recordings of many sensors, images, or signals on any graph.

    The model is a blend. Each *view* of the signals (sign words, scattering, band covariances,
    spectra, the signals themselves) is fitted by linear or Gaussian ridge, whose held-out
    predictions come in closed form. Those choose each view's penalty and weight, and calibrate the
    probabilities. Large sets end in feature selection and an SVM, and very large ones in ridge
    from streamed sums. Missing readings are filled in, and series may differ in length.

    Setting any of ``scattering``, ``n_components``, ``C``, ``gamma`` and ``normalize`` gives the
    paper's pipeline instead: one scattering, :class:`OrthogonalLeastSquares` and
    :class:`GaussianSVC`.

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
        self.normalize = normalize
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Weigh the views and train them. Samples of the same ``groups`` are held out together."""
        if self.n_components not in ("auto", None):
            check_count("n_components", self.n_components, 1)
        fitted = self._fit(X, y, groups)
        self.slope_: float | None
        self.slope_, self.bend_ = fit_curve(fitted.held_out, fitted.targets)
        return self

    @property
    def _is_pipeline(self) -> bool:
        return any(getattr(self, name) != "auto" for name in ("scattering", *_PIPELINE_SETTINGS))

    def _read_targets(self, y: Any, n_samples: int) -> Targets:
        self.classes_, codes = encode_labels(y, n_samples)
        if self._is_pipeline:
            check_sample_limit(n_samples)
        weights = class_weights(self.class_weight, self.classes_, codes)
        return Targets(codes, weights[codes], self.classes_)

    def _fit_members(self, make: ViewMaker) -> Fitted:
        if not self._is_pipeline:
            return super()._fit_members(make)
        views = views_of(make, self.scattering, beside=self.n_components == "auto")
        given = {name: getattr(self, name) for name in _PIPELINE_SETTINGS}
        return fit_pipeline(make.data, [Candidate(view, NARROW) for view in views], **given)

    def predict(self, X: Any) -> np.ndarray:
        """Return the class of each signal."""
        codes = self._scores(X).argmax(axis=1)
        return self.classes_[codes]

    @available_if(_is_calibrated)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's calibrated probability; the largest is that of :meth:`predict`."""
        scores = self._scores(X)
        assert self.slope_ is not None
        return probabilities(scores, self.slope_, self.bend_)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return a score for each signal and class, or for the second class of two.

        The paper's pipeline returns its SVM's own.
        """
        return self._scores(X, _decisions)


def _decisions(blend: Blend, signals: np.ndarray) -> np.ndarray:
    first, *others = blend.members
    if isinstance(first.learner, GaussianSVC) and not (others or blend.intercept.any()):
        return first.learner.decision_function(first.inputs(blend.tables(signals)(first.view)))
    scores = blend.scores(signals)
    return (scores[:, 1] - scores[:, 0]) / 2 if scores.shape[1] == 2 else scores
