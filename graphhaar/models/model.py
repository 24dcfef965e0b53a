"""What the classifier and the regressor share: reading, fitting, scoring and describing."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted

from graphhaar.checks.arrays import sample_size
from graphhaar.checks.parameters import as_generator, check_switch
from graphhaar.checks.require import require
from graphhaar.cleaning.cleaning import Cleaning, Counts
from graphhaar.cleaning.doubts import Doubts, find_doubts
from graphhaar.inputs.axes import Reading
from graphhaar.inputs.collections.batch import GraphBatch
from graphhaar.inputs.collections.read import holds_graphs
from graphhaar.inputs.estimator import SignalsMixin
from graphhaar.learners import GaussianSVC, OrthogonalLeastSquares
from graphhaar.learners.blocks import block_rows
from graphhaar.learners.labels import check_sample_weight
from graphhaar.learners.ridge.kernels import is_scaled
from graphhaar.models.blend import sizes
from graphhaar.models.blend.fitting import Fitted, fit_blend
from graphhaar.models.blend.gap_drift import GapDrift
from graphhaar.models.blend.hold_out import HoldOut, check_groups
from graphhaar.models.blend.members import Blend, Member
from graphhaar.models.blend.repeats import find_copies, merge_copies
from graphhaar.models.blend.spread import Spread
from graphhaar.models.blend.targets import Targets
from graphhaar.models.collections import GraphInput, find_equal_graphs
from graphhaar.models.features import SampledSet, features_of, made_unique, sources_of
from graphhaar.models.summary import Summary, Training, class_figures, summarise
from graphhaar.runtime.executor import map_rows
from graphhaar.runtime.parallel import single_threaded_blas
from graphhaar.scattering import HaarWords
from graphhaar.scattering.transforms.collections.words import GraphWords
from graphhaar.scattering.transforms.columns import column_table
from graphhaar.scattering.transforms.transformer import CircuitTransformer
from graphhaar.views.candidates import candidates
from graphhaar.views.collections import FIRMNESS, graph_candidates
from graphhaar.views.maker import ViewMaker
from graphhaar.views.view import Candidate

if TYPE_CHECKING:
    import pandas as pd


class BlendModel(SignalsMixin, TransformerMixin, BaseEstimator, ABC):
    """A subclass reads its targets, and turns the blend's scores into answers."""

    graph: Any
    scattering: Any
    standardize: bool | str
    cv: Any
    time: bool | str
    random_state: Any
    n_jobs: int | None
    verbose: bool
    _cleans = True
    _fields = *SignalsMixin._fields, "blend_", "spreads_", "training_", "best_index_", "cv_results_"

    @abstractmethod
    def _read_targets(self, y: Any, weights: np.ndarray) -> Targets:
        """A sample that is not to be learned from comes back without weight."""

    @property
    def _svm_settings(self) -> dict[str, Any]:
        """What the user has set of the paper's learner."""
        return {}

    def _fit(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> Fitted:
        if holds_graphs(X):
            return self._fit_graphs(self._read_training_graphs(X), y, groups, sample_weight)
        reading = self._read_input(X)
        n_samples = len(reading.signals)
        targets = self._read_targets(y, check_sample_weight(sample_weight, n_samples))
        with single_threaded_blas():
            copies = find_copies(reading.signals, self.n_jobs)
            signals, hold_out = self._distinct(reading.signals, copies, targets, groups)
            data, tried, counts = self._propose(reading._replace(signals=signals), hold_out)
            fitted = fit_blend(data, tried, self._svm_settings)
            if reading.axes.n_steps and not self._svm_settings:
                drift = GapDrift.measure(data, fitted.blend.scores_of)
                fitted = fitted._replace(blend=replace(fitted.blend, gap_drift=drift))
        graph = reading.graph or reading.path
        self._record(
            fitted,
            data,
            targets,
            n_missing=counts.missing,
            n_out_of_range=counts.out_of_range,
            n_stuck=counts.stuck,
            n_edges=None if graph is None else len(graph.edges),
        )
        return fitted

    def _propose(
        self, reading: Reading, hold_out: HoldOut
    ) -> tuple[SampledSet, list[Candidate], Counts]:
        """Learn the cleaning, and make the views to try."""
        signals, kinds = reading.signals, hold_out.targets.kinds()
        signals = np.asarray(signals) if len(signals) <= sizes.SVM else signals
        cleaning, counts = Cleaning.learn(signals, reading.graph, kinds, self.n_jobs)
        settings = self.standardize, self.random_state, self.n_jobs, len(signals) > sizes.EXACT
        make = ViewMaker(reading._replace(signals=signals), cleaning, counts, *settings)
        tried = list(candidates(make, self.scattering, tries_order=bool(self.time)))
        size = sample_size(signals)
        data = SampledSet(signals, hold_out, cleaning, size, self.n_jobs, self.verbose)
        return data, tried, counts

    def _fit_graphs(self, graphs: GraphBatch, y: Any, groups: Any, sample_weight: Any) -> Fitted:
        targets = self._read_targets(y, check_sample_weight(sample_weight, len(graphs)))
        with single_threaded_blas():
            words = self._draw_words(graphs[targets.weights > 0])
            copies = find_equal_graphs(graphs, words, self.n_jobs)
            graphs, hold_out = self._distinct(graphs, copies, targets, groups)
            data, tried = self._propose_for_graphs(graphs, words, hold_out)
            fitted = fit_blend(data, tried, self._svm_settings, FIRMNESS)
        self.channels_ = words.channels
        self._record(fitted, data, targets, n_edges=None)
        return fitted

    def _draw_words(self, graphs: GraphBatch) -> GraphWords:
        only_words = isinstance(self.scattering, HaarWords)
        if not only_words and self.scattering != "auto":
            raise ValueError(
                "For a list of graphs, scattering must be 'auto' or an instance of HaarWords; "
                f"got {self.scattering!r}."
            )
        random = as_generator((self.scattering if only_words else self).random_state)
        return GraphWords.draw(graphs, random)

    def _propose_for_graphs(
        self, graphs: GraphBatch, words: GraphWords, hold_out: HoldOut
    ) -> tuple[SampledSet, list[Candidate]]:
        only_words = isinstance(self.scattering, HaarWords)
        tried = list(graph_candidates(words, only_words, hold_out.targets.classes is not None))
        if self._svm_settings:
            tried = [each for each in tried if is_scaled(each.kernel)]
        hold_out, clean = replace(hold_out, may_overlap=False), GraphInput(words.channels)
        data = SampledSet(graphs, hold_out, clean, words.n_columns, self.n_jobs, self.verbose)
        return data, tried

    def _read_input(self, X: Any) -> Reading:
        is_transformer = isinstance(self.scattering, CircuitTransformer)
        if not is_transformer and self.scattering not in ("auto", None):
            raise ValueError(
                "scattering must be 'auto', None, or an instance of HaarScattering, "
                f"FreeHaarScattering, PooledHaarScattering or HaarWords; got {self.scattering!r}."
            )
        for name in "standardize", "normalize":
            check_switch(name, getattr(self, name, "auto"))
        own_graph = getattr(self.scattering, "graph", None)
        time = getattr(self.scattering, "time", "auto") if self.time == "auto" else self.time
        return self._read_training(X, self.graph if own_graph is None else own_graph, time)

    def _distinct(
        self, samples: Any, copies: np.ndarray, targets: Targets, groups: Any
    ) -> tuple[Any, HoldOut]:
        """Leave out the samples without weight, and merge copies into one of more weight."""
        hold_out = HoldOut(targets, copies, check_groups(groups, len(targets))).by(self.cv)
        rows = np.flatnonzero(targets.weights)
        kept = targets.at(rows)
        if len(rows) <= sizes.SVM and not self._svm_settings:  # OLS takes no weights
            first, weights = merge_copies(copies[rows], kept)
            if len(first) > 1:
                rows, kept = rows[first], replace(kept.at(first), weights=weights)
        if len(rows) < len(targets):
            samples, hold_out = samples[rows], hold_out.at(rows, kept)
        return samples, hold_out

    def _record(self, fitted: Fitted, data: SampledSet, targets: Targets, **counts: Any) -> None:
        self.training_: Training | None = Training(
            n_samples=len(targets),
            n_unused=int(np.sum(targets.weights == 0)),
            n_distinct=len(fitted.last.hold_out.targets),
            held_out_by=fitted.last.held_out_by,
            score=fitted.last.score(fitted.held_out, fitted.weights.sum()),
            **counts,
            **class_figures(fitted, targets),
        )
        self.blend_: Blend = fitted.blend
        self.spreads_ = data.spreads(fitted.blend)
        trial, outcomes = fitted.trial, fitted.trial.outcomes
        views = [each.candidate.view for each in outcomes]
        self.best_index_ = int(fitted.weights.argmax())
        self.cv_results_: dict[str, list] = {
            "view": [view.name for view in views],
            "scattering": [repr(getattr(view, "transformer", None)) for view in views],
            "standardize": [getattr(view, "standardized", False) for view in views],
            "gamma": [getattr(each.candidate.kernel, "gamma", None) for each in outcomes],
            "alpha": [None if e.penalties is None else float(e.penalties.min()) for e in outcomes],
            "mean_test_score": [trial.score(each.held_out) for each in outcomes],
            "weight": fitted.weights.tolist(),
        }

    @property
    def members_(self) -> tuple[Member, ...]:
        return self.blend_.members

    @property
    def scattering_(self) -> CircuitTransformer | None:
        return getattr(self.members_[0].view, "transformer", None)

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
            for stage in getattr(member.view, "transformer", None), member.ols, member.learner:
                if isinstance(stage, BaseEstimator):
                    stage.set_params(n_jobs=self.n_jobs)
        return self

    def _read_new(self, X: Any) -> Any:
        check_is_fitted(self, "blend_")
        if hasattr(self, "channels_"):
            return self.channels_.read(X)
        time = self.blend_.cleaning.time
        return self._read(X, has_any_length=time is not None and bool(time.usual))

    def _map(self, work: Callable[[Any], np.ndarray], signals: Any, progress: Any = None) -> Any:
        size = 0 if isinstance(signals, GraphBatch) else sample_size(signals)
        rows = block_rows(len(signals), max(self.blend_.width, size))
        return map_rows(work, signals, rows, self.n_jobs, progress)

    def _scores(self, X: Any, of_block: Any = Blend.scores_of) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's scores, and how far they can be trusted. Any doubt gets a warning."""
        signals, progress = self._read_new(X), "Predicting" if self.verbose else None
        if isinstance(signals, GraphBatch):
            scores = self._map(partial(of_block, self.blend_), signals, progress)
            return scores.reshape(len(signals), -1), self.blend_.cleaning.trust_in(signals)
        found = self._map(partial(_scores_and_doubts, self.blend_, of_block), signals, progress)
        n_doubts = len(Doubts._fields)
        doubts = Doubts(*found[:, -n_doubts:].T)
        for message in doubts.messages():
            warnings.warn(message, stacklevel=3)
        return found[:, :-n_doubts], doubts.trust

    def summary(self) -> Summary:
        """Say in words what was read, and which views the model blends with what weights."""
        check_is_fitted(self, "blend_")
        return summarise(self)

    def transform(self, X: Any) -> np.ndarray:
        """Return the features that reach the learners, in the order of :meth:`feature_table`.

        They are float32, centred, and scaled as for a kernel. A view's variances add up to about
        its weight, so distances between samples are those that the model goes by. The views were
        chosen with the labels: to score what you build on them, fit both within each fold.
        """
        check_is_fitted(self, "blend_")
        features = self._scores(X, partial(features_of, sources_of(self.blend_, self.spreads_)))[0]
        return features.astype(np.float32, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the index of :meth:`feature_table`. A name that recurs ends in ``#2``, ``#3``."""
        check_is_fitted(self, "blend_")
        _check_feature_names_in(self, input_features, generate_names=False)
        sources = sources_of(self.blend_, self.spreads_)
        names = (column.name for source in sources for column in source.describe_columns())
        return np.array(list(made_unique(names)), dtype=object)

    def feature_table(self) -> "pd.DataFrame":
        """Describe each feature that reaches a learner, as the transformers' tables do.

        ``view`` names the view, and ``weight`` is that of all its members. After selection,
        ``serves`` is the class for which a feature was picked.
        """
        import pandas as pd

        check_is_fitted(self, "blend_")
        tables = []
        for source in sources_of(self.blend_, self.spreads_):
            view, ols = source.member.view, source.member.ols
            table = column_table(source.describe_columns())
            table = table.assign(view=view.name, weight=source.weight)
            tables.append(table if ols is None else table.assign(serves=ols.selected_classes_))
        return pd.concat(tables)

    def _check_blend(self, n_scores: int) -> None:
        """Part of the check of a loaded model."""
        require(type(self.blend_) is Blend and len(self.blend_.intercept) == n_scores, "blend_")
        require(isinstance(self.training_, Training | None), "training_")
        require(len(self.spreads_) in (0, len(self.members_)), "spreads_")
        for member, spread in zip(self.members_, self.spreads_, strict=False):
            fits = type(spread) is Spread and len(spread.centre) == member.learner.shape[0]
            require(spread is None or fits, "spreads_")
        if hasattr(self, "channels_"):
            require(self.blend_.cleaning.channels is self.channels_, "channels_")
            self.blend_.check_reads(())
        else:
            SignalsMixin._check(self)
            self.blend_.check_reads(self.axes_.shape)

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
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _scores_and_doubts(blend: Blend, of_block: Any, signals: np.ndarray) -> np.ndarray:
    readings = blend.cleaning(signals)
    answers, doubts = of_block(blend, readings), find_doubts(blend.cleaning, readings)
    return np.column_stack([answers, np.array(doubts, answers.dtype).T])
