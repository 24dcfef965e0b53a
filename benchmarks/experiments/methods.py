"""graphhaar's models. Each function takes the task's graph, which may be None, first."""

import graphhaar as gh


def classifier(graph, **settings):
    return gh.HaarScatteringClassifier(graph, **settings)


def regressor(graph):
    return gh.HaarScatteringRegressor(graph)


class PaperClassifier(gh.HaarScatteringClassifier):
    """Colour images are scattered as Y, U and V."""

    def fit(self, X, y):
        return super().fit(self._as_yuv(X), y)

    def predict(self, X):
        return super().predict(self._as_yuv(X))

    def predict_proba(self, X):
        return super().predict_proba(self._as_yuv(X))

    @staticmethod
    def _as_yuv(X):
        return gh.datasets.rgb_to_yuv(X) if X.ndim == 3 else X


def paper(graph, scattering, n_components=1000):
    """The paper's pipeline: scattering, OLS, unit norm, and a Gaussian SVM; nothing is searched."""
    fixed = {"standardize": False, "normalize": True, "C": 4.0, "gamma": 1.0}
    return PaperClassifier(graph, scattering, n_components, **fixed)


def structured(graph, depth, n_transforms, n_components=1000, max_order=4, **pairing):
    scattering = gh.HaarScattering(None, depth, max_order, n_transforms, **pairing)
    return paper(graph, scattering, n_components)


def free(graph, depth, n_transforms):
    return paper(graph, gh.FreeHaarScattering(depth, n_transforms))


def blocks(graph):
    """8 x 8 blocks in four orientations; the coefficients of shifted blocks are averaged."""
    pooled = gh.PooledHaarScattering(None, 6, 4, n_rotations=4, window=4, square_root=False)
    return paper(graph, pooled)
