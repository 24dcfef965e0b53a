"""Data: MNIST and CIFAR, and readers for users' own files."""

from graphhaar.datasets.cifar import load_cifar10, load_cifar100, rgb_to_yuv
from graphhaar.datasets.mnist import load_mnist
from graphhaar.files.collections.read import Graphs, read_graphs
from graphhaar.files.graphs.read import read_graph
from graphhaar.files.new_signals import read_matching_signals
from graphhaar.files.signals import Signals, read_signals

__all__ = [
    "Graphs",
    "Signals",
    "load_cifar10",
    "load_cifar100",
    "load_mnist",
    "read_graph",
    "read_graphs",
    "read_matching_signals",
    "read_signals",
    "rgb_to_yuv",
]
