"""The UCR and UEA archives, and the .npz files of recordings and volumes: datasets/series.md."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd

import graphhaar as gh
from benchmarks.experiments.splits import Split
from benchmarks.support.processes import MeasurementError
from graphhaar.datasets.downloads import find

UCR = """
    ACSF1 ArrowHead Beef BirdChicken Car ChlorineConcentration Coffee CricketX CricketZ
    DiatomSizeReduction DistalPhalanxOutlineCorrect ECG200 ECGFiveDays EOGVerticalSignal
    ElectricDevices FaceAll FacesUCR Fish FreezerSmallTrain GunPointAgeSpan GunPointOldVersusYoung
    Herring InlineSkate InsectEPGSmallTrain ItalyPowerDemand Lightning2 MedicalImages
    MiddlePhalanxOutlineCorrect MoteStrain OliveOil PigArtPressure Plane
    ProximalPhalanxOutlineAgeGroup ProximalPhalanxTW Rock ShapeletSim SmallKitchenAppliances
    SonyAIBORobotSurface1 Strawberry SyntheticControl ToeSegmentation2 TwoLeadECG Wine Worms
""".split()  # noqa: SIM905
RAGGED = """
    AllGestureWiimoteX DodgerLoopDay GestureMidAirD1 GesturePebbleZ1 MelbournePedestrian
    PickupGestureWiimoteZ
""".split()  # noqa: SIM905
UEA = """
    ArticularyWordRecognition BasicMotions Epilepsy HandMovementDirection LSST NATOPS
""".split()  # noqa: SIM905
SHORT = ["JapaneseVowels", "PenDigits"]  # of the UEA archive: 7 to 29 steps, and 8
REGRESSION = """
    BitcoinSentiment Covid3Month DailyOilGasPrices FloodModeling1 SteamPredictor TecatorFat
""".split()  # noqa: SIM905
MISSING_SHARE = 0.1


def path_of(folder, name):
    if (path := find(folder, name)) is None:
        raise MeasurementError(f"it needs $GRAPHHAAR_DATA/{folder}/{name}; see datasets/")
    return path


def published(archive):
    """Others' accuracies, in a row for each data set; no rows if the file is not there."""
    path = find(archive, "published.csv")
    return pd.read_csv(path, index_col=0) if path else pd.DataFrame()


def ucr(settings, name):
    split = _own_split("ucr", name, "tsv", header=False)
    yield replace(split, graph=gh.Path(split.X.shape[1]))


def uea(settings, name):
    yield _own_split("uea", name, "ts")


def _own_split(archive, name, ending, **options):
    paths = (path_of(archive, f"{name}/{name}_{part}.{ending}") for part in ("TRAIN", "TEST"))
    train, test = (gh.datasets.read_signals(path, label=0, **options) for path in paths)
    return Split(np.asarray(train.X), train.labels, np.asarray(test.X), test.labels)


def stored(settings, folder, name, metric=None):
    with np.load(path_of(folder, f"{name}.npz")) as file:
        X, y, splits, groups = file["X"], file["y"], file["splits"], file.get("groups")
        graph = _graph(X.shape[1], file.get("edges"), file.get("pos"))
    for roles in splits:
        yield replace(Split.of(X, y, roles == 1, roles == 2, graph, groups), metric=metric)


def stored_apart(settings, folder, name, metric, with_groups=False):
    """A file that holds its training and test samples in arrays of their own."""
    with np.load(path_of(folder, f"{name}.npz")) as file:
        parts = [file[key] for key in ("X_train", "y_train", "X_test", "y_test")]
        yield Split(*parts, None, file["groups_train"] if with_groups else None, metric)


def _graph(n_nodes, edges, positions):
    if edges is None:
        return None if positions is None else gh.graph_from_coordinates(positions)
    graph = nx.empty_graph(n_nodes)
    graph.add_edges_from(edges.tolist())
    if positions is not None:
        nx.set_node_attributes(graph, dict(enumerate(map(tuple, positions.tolist()))), "pos")
    return graph


def modelnet(settings, side):
    def averaged(X):
        return X.reshape(-1, *(side, 32 // side) * 3).mean(axis=(2, 4, 6), dtype=np.float32)

    for split in stored(settings, "others", "modelnet10"):
        split = split if side == 32 else split.changed(averaged)
        yield replace(split, graph=gh.Volume(side, side, side))


def with_gaps(settings, load):
    """Each reading goes missing by itself, in training and in the test."""
    random = np.random.default_rng(settings.seed)
    for split in load(settings):
        yield split.changed(lambda X: np.where(random.random(X.shape) < MISSING_SHARE, np.nan, X))
