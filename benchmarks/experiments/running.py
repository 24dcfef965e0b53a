"""Run rows in workers, and keep each one's result in a JSON file."""

import json
from dataclasses import replace
from itertools import islice

import numpy as np

from benchmarks.experiments.measure import measure, warm_up
from benchmarks.experiments.rows import ROWS
from benchmarks.experiments.splits import QUICK_SAMPLES, Settings
from benchmarks.support.processes import start_worker

SUMMED = "fit_seconds", "predict_seconds", "processor_seconds", "compile_seconds"


class Runner:
    def __init__(self, options):
        self.options = options
        self.settings = Settings(options.seed, options.quick, options.validation)
        self._shared = {}  # by place: a worker, and the models that it has warmed up

    def result(self, name):
        if not (path := self._path(name)).exists():
            result = self._run(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.with_suffix(".part").write_text(json.dumps(result, indent=2))
            path.with_suffix(".part").replace(path)
        return json.loads(path.read_text())

    def finished(self):
        return {name: self.result(name) for name in ROWS if self._path(name).exists()}

    def close(self):
        for worker, _ in self._shared.values():
            worker.close()

    def _path(self, name):
        tags = [f"seed{self.settings.seed}"]
        tags += [tag for tag in ("quick", "validation") if getattr(self.settings, tag)]
        return self.options.output / ("_".join([*name.split("/"), *tags]) + ".json")

    def _run(self, name):
        row = ROWS[name]
        place = row.method.place
        if row.is_large:
            with start_worker(place, self.options) as worker:
                splits = self._measure(row, worker, set())
        else:
            if place not in self._shared or not self._shared[place][0].is_alive:
                self._shared[place] = start_worker(place, self.options, threads=1), set()
            splits = self._measure(row, *self._shared[place])
        # A shared process has the peak of its largest row so far.
        peak = max(each.pop("peak_gigabytes") for each in splits)
        return {
            "row": name,
            "seed": self.settings.seed,
            "scored_on": "validation" if self.settings.validation else "test",
            "threads": "all" if row.is_large else "one",
            "score": np.mean([each["score"] for each in splits]),
            **{key: sum(each[key] for each in splits) for key in SUMMED},
            "peak_gigabytes": peak if row.is_large else None,
            "calibration_error": splits[0].pop("calibration_error", None),
            "settings": [each.pop("settings") for each in splits][0],
            "splits": splits,
        }

    def _measure(self, row, worker, warm):
        make_model, results = row.method.make_model, []
        for split in self._splits(row):
            if make_model not in warm:
                worker.call(warm_up, make_model, split)
                warm.add(make_model)
            results.append(
                worker.call(measure, make_model, split, self.settings.seed, row.is_large)
            )
        return results

    def _splits(self, row):
        for split in islice(row.load(self.settings), 1 if self.settings.quick else None):
            split = split.thinned(QUICK_SAMPLES) if self.settings.quick else split
            split = split.for_validation() if self.settings.validation else split
            yield split if row.method.takes_graph else replace(split, graph=None)
