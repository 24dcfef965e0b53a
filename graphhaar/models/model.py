"""What the classifier and the regressor share: reading, fitting, scoring and describing."""

from abc import ABC, abstractmethod
from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from graphhaar.checks.parameters import check_switch
from graphhaar.graphs import GraphArrays, as_arrays
from graphhaar.learners import GaussianSVC, OrthogonalLeastSquares
from graphhaar.models.blend.fitting import Fitted, fit_blend
from graphhaar.models.blend.folds import check_groups
from graphhaar.models.blend.members import Blend, Member
from graphhaar.models.blend.targets import Targets
from graphhaar.models.blend.training_set import TrainingSet
from graphhaar.models.blend.weighing import LINEAR, NARROW, Candidate, held_out_score
from graphhaar.models.readings.series import SeriesMixin
from graphhaar.models.summary import Summary, Training, summarise
from graphhaar.models.views.in_space import candidates_in_space, views_of
from graphhaar.models.views.in_time import candidates_in_time
from graphhaar.models.views.maker import ViewMaker
from graphhaar.runtime.executor import map_rows
from graphhaar.runtime.parallel import single_threaded_blas
from graphhaar.scattering.transforms.columns import column_table
from graphhaar.scattering.transforms.transformer import CircuitTransformer

if TYPE_CHECKING:
    import pandas as pd


class BlendModel(SeriesMixin, BaseEstimator, ABC):
    """A subclass reads its targets, and turns the blend's scores into answers."""

    graph: Any
    scattering: Any
    standardize: bool | str
    cv: Any
    time: bool | str
    random_state: Any
    n_jobs: int | None
    verbose: bool

    @abstractmethod
    def _read_targets(self, y: Any, n_samples: int) -> Targets: ...

    @property
    def _is_pipeline(self) -> bool:
        """Whether the settings ask for the paper's pipeline, rather than a blend."""
        return False

    def _fit(self, X: Any, y: Any, groups: Any) -> Fitted:
        signals, graph, in_time = self._read(X)
        targets = self._read_targets(y, len(signals))
        groups = check_groups(groups, len(signals))
        with single_threaded_blas():
            data = TrainingSet.of(
                signals,
                graph,
                in_time,
                targets,
                groups,
                cv=self.cv,
                merge_copies=not self._is_pipeline,
                n_jobs=self.n_jobs,
                verbose=self.verbose,
            )
            fitted = self._fit_members(ViewMaker(data, graph, self.standardize, self.random_state))
        self._record(fitted, data, graph, len(signals))
        return fitted

    def _read(self, X: Any) -> tuple[Any, GraphArrays | None, bool]:
        self._check_parameters()
        own_graph = getattr(self.scattering, "graph", None)
        graph = self.graph if own_graph is None else own_graph
        graph = None if graph is None else as_arrays(graph)
        time = self.time
        if self.scattering != "auto" or self._is_pipeline:
            # The paper's pipeline reads a last axis as channels, unless those have their own.
            has_both = len(getattr(X, "shape", ())) == 4 and not (graph and graph.image_shape)
            time = getattr(self.scattering, "time", time if has_both else time is True)
        return self._fit_series(X, graph, time)

    def _check_parameters(self) -> None:
        is_transformer = isinstance(self.scattering, CircuitTransformer)
        if not is_transformer and self.scattering not in ("auto", None):
            raise ValueError(
                "scattering must be 'auto', None, or an instance of HaarScattering, "
                f"FreeHaarScattering, PooledHaarScattering or HaarWords; got {self.scattering!r}."
            )
        for name in "standardize", "normalize", "time":
            check_switch(name, getattr(self, name, "auto"))

    def _fit_members(self, make: ViewMaker) -> Fitted:
        if self.scattering != "auto":
            views = views_of(make, self.scattering)
            candidates = [Candidate(view, gamma, 1) for view in views for gamma in (NARROW, LINEAR)]
        elif make.data.cleaning.n_steps:
            candidates = list(candidates_in_time(make))
        else:
            candidates = list(candidates_in_space(make, tries_order=bool(self.time)))
        return fit_blend(make.data, candidates)

    def _record(
        self, fitted: Fitted, data: TrainingSet, graph: GraphArrays | None, n_samples: int
    ) -> None:
        self.blend_: Blend = fitted.blend
        n_edges, total = None if graph is None else len(graph.edges), fitted.weights.sum()
        score = held_out_score(fitted.held_out, fitted.targets, fitted.held_out_by, total)
        self.training_: Training | None = Training(
            n_samples, len(data), data.n_missing, n_edges, fitted.held_out_by, score
        )
        trial, views = fitted.trial, [each.view for each in fitted.trial.candidates]
        self.best_index_ = int(fitted.weights.argmax())
        self.cv_results_: dict[str, list] = {
            "view": [view.name for view in views],
            "scattering": [repr(view.transformer) for view in views],
            "standardize": [view.standardized for view in views],
            "gamma": [each.gamma for each in trial.candidates],
            "alpha": [each.penalty for each in trial.candidates],
            "mean_test_score": [
                held_out_score(each, trial.targets, trial.held_out_by) for each in trial.held_out
            ],
            "weight": fitted.weights.tolist(),
        }

    @property
    def members_(self) -> tuple[Member, ...]:
        return self.blend_.members

    @property
    def scattering_(self) -> CircuitTransformer | None:
        return self.members_[0].view.transformer

    @property
    def ols_(self) -> OrthogonalLeastSquares | None:
        return self.members_[0].ols

    @property
    def svm_(self) -> GaussianSVC | None:
        learner = self.members_[0].learner
        return learner if isinstance(learner, GaussianSVC) else None

    def set_params(self, **params: Any) -> Self:
        """``n_jobs`` also reaches the fitted stages."""
        super().set_params(**params)
        for member in self.members_ if "n_jobs" in params and hasattr(self, "blend_") else ():
            for stage in member.view.features, member.ols, member.learner:
                if isinstance(stage, BaseEstimator):
                    stage.set_params(n_jobs=self.n_jobs)
        return self

    def _scores(self, X: Any, of_block: Any = Blend.scores) -> np.ndarray:
        check_is_fitted(self, "blend_")
        signals = self._fitted_series(X, self.blend_.cleaning)
        progress = "Predicting" if self.verbose else None
        work, block_rows = partial(of_block, self.blend_), self.blend_.block_rows(len(signals))
        return map_rows(work, signals, block_rows, self.n_jobs, progress)

    def summary(self) -> Summary:
        """Say in words what was read, and which views the model blends with what weights."""
        check_is_fitted(self, "blend_")
        return summarise(self)

    def feature_table(self) -> "pd.DataFrame":
        """Describe each feature that reaches a learner, as the transformers' tables do.

        ``view`` names the view, and ``weight`` is that of all its members. After selection,
        ``serves`` is the class for which a feature was picked.
        """
        import pandas as pd

        check_is_fitted(self, "blend_")
        sources: dict[tuple, float] = defaultdict(float)
        for member in self.members_:
            sources[member.view, member.ols] += member.weight
        tables = []
        for (view, ols), weight in sources.items():
            table = column_table(view.describe_columns()).assign(view=view.name, weight=weight)
            if ols is not None:
                table = table.iloc[ols.selected_].assign(serves=ols.selected_classes_)
            tables.append(table)
        return pd.concat(tables)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not hasattr(self, "blend_"):
            return super()._repr_mimebundle_(**options)
        return {"text/plain": str(self.summary()), "text/html": self._repr_html_()}

    @property
    def _repr_html_(self) -> Any:
        return self.summary()._repr_html_ if hasattr(self, "blend_") else super()._repr_html_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
