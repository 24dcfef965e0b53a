"""The rows of the results tables. A row is named ``suite-data/method``, as ``ucr-Beef/default``."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from benchmarks.experiments import (
    collections,
    forecast_peers,
    forecasts,
    graph_peers,
    images,
    meshes,
    methods,
    node_peers,
    nodes,
    peers,
    series,
    tables,
)

TRANSFORM_COUNTS = [1, 2, 5, 10, 20, 40]


class Method(NamedTuple):
    make_model: Callable
    takes_graph: bool = False
    place: str = "here"  # see processes.start_worker


class Row(NamedTuple):
    load: Callable
    method: Method
    is_large: bool  # it gets every core and its own process; small rows share one, on one thread


ROWS = {}


def add(task, load, named_methods, is_large=False):
    for name, method in named_methods.items():
        ROWS[f"{task}/{name}"] = Row(load, method, is_large)


def structured(depth, n_transforms, **options):
    return Method(partial(methods.structured, depth=depth, n_transforms=n_transforms, **options))


def free(depth, n_transforms):
    return Method(partial(methods.free, depth=depth, n_transforms=n_transforms))


def riemann(*bands, hertz=None):
    return Method(partial(peers.riemann, bands=bands, hertz=hertz), place="peers")


WITH_GRAPH, NO_GRAPH = Method(methods.classifier, True), Method(methods.classifier)
MINIROCKET = Method(peers.minirocket, place="peers")


def add_images(data, load, given, scrambled, graph_name="grid"):
    defaults = {"default": WITH_GRAPH, "checkout": WITH_GRAPH._replace(place="checkout")}
    add(f"{data}-{graph_name}", load, defaults | given, is_large=True)
    load = partial(images.scrambled, load=load)
    add(f"{data}-scrambled", load, defaults | scrambled, is_large=True)


def add_all_images():
    plain = {"svc": Method(peers.svc_on_pixels), "nearest": Method(peers.nearest)}
    load = partial(images.scrambled, load=images.digits)
    add("digits-scrambled", load, {"default": NO_GRAPH, **plain})

    blocks = {"blocks": Method(methods.blocks, True)}
    shallow = partial(structured, 4, max_order=1)  # what did best on a validation split of MNIST
    papers = {"structured": shallow(50), "free": free(7, 20)}
    variants = {
        "structured-J6-M500": structured(6, 40, n_components=500),
        "structured-T10-mixed": shallow(10, criterion="mixed"),
        "structured-T10-greedy": shallow(10, method="greedy"),
        **{f"structured-T{count}": shallow(count) for count in TRANSFORM_COUNTS},
    }
    add_images("mnist", images.mnist, blocks, papers | variants)
    add_images("mnist50k", partial(images.mnist, n_train=50_000), blocks, papers)  # as the paper
    for n_classes, n_free in (10, 20), (100, 10):
        papers = {"structured": structured(7, 10), "free": free(6, n_free)}
        add_images(f"cifar{n_classes}", partial(images.cifar, n_classes=n_classes), blocks, papers)
    on_sphere = {"structured": structured(8, 10), "free": free(8, 10), "nearest": plain["nearest"]}
    on_sphere |= {"structured-J12": structured(12, 10), "free-J12": free(12, 10)}  # as the paper
    for rotation in "small", "uniform":
        load = partial(images.sphere, rotation=rotation)
        add_images(f"sphere-{rotation}", load, {}, on_sphere, graph_name="graph")
    for side in 16, 32:
        load = partial(series.modelnet, side=side)
        add(f"modelnet-{side}", load, {"default": WITH_GRAPH}, is_large=True)


def add_series(task, load, named_methods):
    add(task, load, named_methods)
    gappy = partial(series.with_gaps, load=load)
    add(f"missing-{task}", gappy, {"default": named_methods["default"]})


def add_all_series():
    own = {"default": NO_GRAPH, "checkout": NO_GRAPH._replace(place="checkout")}
    usual = own | {"minirocket": MINIROCKET}
    for name in series.UCR:
        add_series(f"ucr-{name}", partial(series.ucr, name=name), usual | {"path": WITH_GRAPH})
    for name in series.UEA:
        add_series(f"uea-{name}", partial(series.uea, name=name), usual)
    padded = {"minirocket-padded": Method(partial(peers.minirocket, unequal="pad"), place="peers")}
    for name in series.RAGGED:
        add(f"ragged-{name}", partial(series.ucr, name=name), usual | padded)
    for name in series.SHORT:
        add(f"short-{name}", partial(series.uea, name=name), usual | padded)
    on_sensors = {"default": WITH_GRAPH, "no-graph": NO_GRAPH, "minirocket": MINIROCKET}
    for name, filtered in {
        "myo": riemann(),
        "ssvep": riemann((11, 15), (15, 19), (19, 23), hertz=256),  # around the three lights
        "motor": riemann((8, 32), hertz=160),  # the mu and beta rhythms
        "msr_action3d": riemann(),
    }.items():
        load = partial(series.stored, folder="recordings", name=name)
        add_series(f"recording-{name}", load, on_sensors | {"pyriemann": filtered})
    add(
        "response-n170", partial(series.stored, folder="recordings", name="n170", metric="auc"), own
    )
    balanced = Method(partial(methods.classifier, class_weight="balanced"))
    beats = partial(series.stored_apart, folder="recordings", name="heartbeats", metric="balanced")
    for task, with_groups in ("heartbeats", False), ("heartbeats-by-patient", True):
        add(f"response-{task}", partial(beats, with_groups=with_groups), {"default": balanced})
    regressor = Method(methods.regressor)
    for name in series.REGRESSION:
        load = partial(series.stored_apart, folder="regression", name=name, metric="rmse")
        add(
            f"tser-{name}",
            load,
            {"default": regressor, "checkout": regressor._replace(place="checkout")},
        )


def add_all_tables():
    plain = {"default": WITH_GRAPH, "svc": Method(peers.svc)}
    plain["ridge"] = Method(peers.ridge_classifier)
    on_graph = plain | {"no-graph": NO_GRAPH}
    for name in "haxby", "tcga":
        add(f"table-{name}", partial(series.stored, folder="others", name=name), on_graph)
    for name in "faust_person", "blis_same_mu", "hcp_task", "brca_subtype":
        add(f"graph-{name}", partial(series.stored, folder="on_graphs", name=name), on_graph)
    add("graph-cortex", meshes.cortical_maps, on_graph)
    add("graph-digits", meshes.digits_on_mesh, on_graph)
    add("table-traffic", tables.traffic, on_graph)
    add("table-weather", tables.weather, on_graph)
    for name, source in {"wine": "wine", "cancer": "breast_cancer", "iris": "iris"}.items():
        add(f"table-{name}", partial(tables.bundled, name=source), plain)
    add("table-noise", tables.noisy_mixed_units, plain)

    plain = {"default": Method(methods.regressor, True)}
    plain |= {"svr": Method(peers.svr), "ridge": Method(peers.ridge)}
    on_graph = plain | {"no-graph": Method(methods.regressor)}
    add("regression-diabetes", tables.diabetes, plain)
    add("regression-traffic-mean", partial(tables.traffic_ahead, each_sensor=False), on_graph)
    add("regression-traffic-sensors", partial(tables.traffic_ahead, each_sensor=True), on_graph)


def add_all_collections():
    kernel = {"default": NO_GRAPH, "grakel": Method(graph_peers.weisfeiler_lehman, place="peers")}
    network = {"gin": Method(graph_peers.gin, place="peers")}
    for name in collections.TU:
        add(f"tu-{name}", partial(collections.folds, name=name), kernel)
        add(f"fold-{name}", partial(collections.folds, name=name, n_folds=1), kernel | network)
    for name, metric in collections.MOLECULES.items():
        method = Method(methods.regressor) if metric == "rmse" else NO_GRAPH
        # RDKit refuses a few of HIV's SMILES.
        for source in ["networkx"] if name == "HIV" else ["networkx", "smiles"]:
            load = partial(collections.molecules, name=name, from_smiles=source == "smiles")
            add(f"molecules-{name}", load, {source: method}, is_large=name == "HIV")


def add_all_nodes():
    named = {
        "default": Method(nodes.NodeClassifier, takes_graph=True),
        "gcn": Method(node_peers.Gcn, takes_graph=True, place="peers"),
        "scikit-network": Method(node_peers.Diffusion, takes_graph=True, place="peers"),
    }
    for name in nodes.METRICS:
        add(f"nodes-{name}", partial(nodes.splits, name=name), named)
        add(f"nodes1-{name}", partial(nodes.splits, name=name, n_splits=1), named)
    for exponent in 5, 6:
        load = partial(nodes.simulated, n_nodes=10**exponent)
        add(f"nodes-simulated-1e{exponent}", load, {"default": named["default"]}, is_large=True)


def add_all_forecasts():
    for name, (_, _, start) in forecasts.NETWORKS.items():
        models = {
            "default": forecasts.Forecaster,
            "clock": partial(forecasts.Forecaster, start=start),
            "no-graph": partial(forecasts.Forecaster, uses_graph=False),
            "12-rows": partial(forecasts.Forecaster, n_recent=12),
            "last": forecast_peers.LastReading,
            "day-back": forecast_peers.DayBack,
            "ridge": forecast_peers.RidgeForEach,
        }
        named = {key: Method(model, takes_graph=True) for key, model in models.items()}
        named["lightgbm"] = Method(forecast_peers.LightGbm, takes_graph=True, place="peers")
        add(f"forecast-{name}", partial(forecasts.last_fifth, name=name), named)
        fillers = {"default": forecasts.Filler, "ridge": forecast_peers.RidgeOnNeighbours}
        named = {key: Method(model, takes_graph=True) for key, model in fillers.items()}
        add(f"failed-{name}", partial(forecasts.failed_sensor, name=name), named)


add_all_series()
add_all_forecasts()
add_all_tables()
add_all_collections()
add_all_nodes()
add_all_images()
