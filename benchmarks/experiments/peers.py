"""Others' models, as their users would set them up. None of them takes the graph.

aeon and pyriemann are imported late: only the peers' interpreter has them, and it lacks graphhaar.
"""

import numpy as np
from scipy.signal import butter, sosfiltfilt
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV, RidgeCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, SVR

PENALTIES = np.logspace(-3, 5, 17)
MINIROCKET_KERNEL = 9  # it refuses shorter series


def svc(graph):
    return make_pipeline(StandardScaler(), SVC())


def svc_on_pixels(graph):
    """Pixels share a unit, and scaling each apart would only make the SVM worse."""
    return SVC(C=10)


def nearest(graph):
    return KNeighborsClassifier(1)


def ridge_classifier(graph):
    return make_pipeline(StandardScaler(), RidgeClassifierCV(PENALTIES))


def ridge(graph):
    return make_pipeline(StandardScaler(), RidgeCV(PENALTIES))


def svr(graph):
    """The targets are standardised too, as C and epsilon are in their unit."""
    each_target = TransformedTargetRegressor(SVR(), transformer=StandardScaler())
    return make_pipeline(StandardScaler(), MultiOutputRegressor(each_target))


def minirocket(graph, unequal="resample"):
    return MiniRocket(unequal)


def riemann(graph, bands=(), hertz=None):
    """Covariances in their tangent space, after a band-pass for each of ``bands``."""
    from pyriemann.estimation import Covariances
    from pyriemann.tangentspace import TangentSpace

    filters = FunctionTransformer(_band_passed, kw_args={"bands": bands, "hertz": hertz})
    learner = LogisticRegression(max_iter=1000)
    return make_pipeline(filters, Covariances("oas"), TangentSpace(), learner)


class MiniRocket(ClassifierMixin, BaseEstimator):
    """aeon's classifier. Gaps are interpolated, and series brought to the longest training length.

    ``unequal`` is "resample", or "pad" for zeros at the end.
    """

    def __init__(self, unequal="resample", random_state=0):
        self.unequal = unequal
        self.random_state = random_state

    def fit(self, X, y):
        from aeon.classification.convolution_based import MiniRocketClassifier
        from numba import get_num_threads

        self.n_steps_ = max(X.shape[-1], MINIROCKET_KERNEL)
        model = MiniRocketClassifier(n_jobs=get_num_threads(), random_state=self.random_state)
        self.model_ = model.fit(self._complete(X), y)
        return self

    def predict(self, X):
        return self.model_.predict(self._complete(X))

    def _complete(self, X):
        X = _by_channel(X)
        if X.shape[-1] == self.n_steps_ and not np.isnan(X).any():
            return X
        complete = np.zeros((*X.shape[:-1], self.n_steps_))
        for place in np.ndindex(X.shape[:-1]):
            known = np.flatnonzero(~np.isnan(X[place]))
            if not len(known):
                continue
            if self.unequal == "resample":
                steps = np.linspace(0, known[-1], self.n_steps_)
            else:
                steps = np.arange(min(known[-1] + 1, self.n_steps_))
            complete[place][: len(steps)] = np.interp(steps, known, X[place][known])
        return complete


def _by_channel(X):
    return np.asarray(X, float).reshape(len(X), -1, X.shape[-1])


def _band_passed(X, bands, hertz):
    X = _by_channel(X)
    filters = [butter(4, band, "bandpass", fs=hertz, output="sos") for band in bands]
    return np.concatenate([sosfiltfilt(each, X) for each in filters] or [X], axis=1)
