"""Data: MNIST and CIFAR, and readers for users' own files."""

from graphhaar.datasets.cifar import load_cifar10, load_cifar100, rgb_to_yuv
from graphhaar.datasets.mnist import load_mnist

__all__ = ["load_cifar10", "load_cifar100", "load_mnist", "rgb_to_yuv"]
