"""Pair costs, learning, the transforms and connectivity, each beside its peers.

pytest benchmarks/test_scattering.py -m "not slow"
"""

import time
from functools import cache

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import pdist
from threadpoolctl import threadpool_limits

import graphhaar as gh
from graphhaar.scattering import (
    haar_basis,
    haar_transform,
    interlaced_pairings,
    inverse_haar_transform,
    reconstruct,
    scatter_interlaced,
)

OURS = "graphhaar"
DEPTH = 6
SECONDS_A_CASE = 0.3

each_size = pytest.mark.parametrize("size", ["small", "large"])
each_dtype = pytest.mark.parametrize("dtype", ["float32", "float64", "uint8"])
each_thread_count = pytest.mark.parametrize("threads", ["one", "all"])


def each_of(*names):
    return pytest.mark.parametrize("who", [OURS, *names])


def measure(benchmark, who, label, threads, call):
    """Time ``call`` and return its result. The thread limit binds graphhaar and peers alike."""
    benchmark.group, benchmark.extra_info["who"] = f"{label}, threads: {threads}", who
    with threadpool_limits(1 if threads == "one" else None):
        if who == OURS:
            call()  # compiles
        start = time.perf_counter()
        call()
        rounds = int(np.clip(SECONDS_A_CASE / (time.perf_counter() - start), 2, 200))
        return benchmark.pedantic(call, rounds=rounds)


def label_of(name, X):
    return f"{name} {X.shape[0]:,} x {X.shape[1]:,} {X.dtype}"


def noise(shape, dtype):
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8).astype(dtype)


def digits(size, dtype):
    """Scrambled real digits, since the time of a matching depends on its costs."""
    images = gh.datasets.load_mnist()[0].reshape(-1, 28, 28)
    images = images[:300, ::2, ::2] if size == "small" else images
    X = images.reshape(len(images), -1)
    return X.take(np.random.default_rng(0).permutation(X.shape[1]), axis=1).astype(dtype)


@cache
def random_partition(n_nodes):
    random = np.random.default_rng(0)
    levels = [random.permutation(n_nodes >> level).reshape(-1, 2) for level in range(DEPTH)]
    return gh.Partition(n_nodes, levels)


def as_floats(X):
    return X.astype(np.promote_types(X.dtype, np.float32), copy=False)


def numpy_scatter(X, partition, block=128):
    """A whole layer at a time, nodes first, by default in blocks that stay in the cache."""
    output = np.empty(X.shape, as_floats(X[:1]).dtype)
    for start in range(0, len(X), block):
        table = as_floats(X[start : start + block]).T[:, None]
        for pairs in partition.pairs:
            a, b = table[pairs[:, 0]], table[pairs[:, 1]]
            table = np.empty((*a.shape[:2], 2, a.shape[2]), a.dtype)
            np.add(a, b, out=table[:, :, 0])
            np.abs(np.subtract(a, b, out=a), out=table[:, :, 1])
            table = table.reshape(len(pairs), -1, a.shape[2])
        scale = 2 ** (-partition.depth / 2)
        np.multiply(table.reshape(X.shape[1], -1).T, scale, out=output[start : start + block])
    return output


@each_of("faiss (both triangles)", "scipy")
@each_thread_count
@each_dtype
@each_size
def test_pair_costs(benchmark, size, dtype, threads, who):
    """faiss computes both triangles, so twice our terms, and all in float32; SciPy one triangle."""
    X = noise((200, 128) if size == "small" else (6000, 1024), dtype)
    by_node = np.ascontiguousarray(X.T)  # the peers' layout, which they get for free
    if who.startswith("faiss"):
        faiss = pytest.importorskip("faiss")
        if dtype == "float64":
            pytest.skip("faiss computes in float32 only")
    calls = {
        OURS: lambda: gh.pair_costs(X)[0, 1:],
        "faiss (both triangles)": lambda: faiss.pairwise_distances(
            by_node, by_node, faiss.METRIC_L1
        )[0, 1:],
        "scipy": lambda: pdist(by_node, "cityblock")[: len(by_node) - 1],
    }
    first_row = measure(benchmark, who, label_of("pair_costs", X), threads, calls[who])
    assert_allclose(first_row, abs(by_node[1:] - by_node[0].astype(float)).sum(axis=1), rtol=1e-5)


@each_of("numpy", "numpy in blocks", "copy")
@each_thread_count
@each_dtype
@each_size
def test_scatter(benchmark, size, dtype, threads, who):
    X = noise((100, 128) if size == "small" else (10_000, 1024), dtype)
    partition, output_type = random_partition(X.shape[1]), as_floats(X[:1]).dtype
    calls = {
        OURS: lambda: gh.scatter(X, partition),
        "numpy": lambda: numpy_scatter(X, partition, block=len(X)),
        "numpy in blocks": lambda: numpy_scatter(X, partition),
        "copy": X.copy if X.dtype == output_type else lambda: X.astype(output_type),
    }
    output = measure(benchmark, who, label_of("scatter", X), threads, calls[who])
    expected = X[:50] if who == "copy" else numpy_scatter(X[:50].astype(float), partition)
    assert_allclose(output[:50], expected, atol=1e-2)


@each_of("sparse product", "dense product")
@each_thread_count
@each_dtype
@each_size
@pytest.mark.parametrize("transform", [haar_transform, inverse_haar_transform])
def test_wavelets(benchmark, transform, size, dtype, threads, who):
    X = noise((100, 128) if size == "small" else (10_000, 1024), dtype)
    partition = random_partition(X.shape[1])
    basis = haar_basis(partition).astype(as_floats(X[:1]).dtype)
    matrix = sparse.csr_array(basis if transform is haar_transform else basis.T)
    dense = matrix.toarray().T
    calls = {
        OURS: lambda: transform(X, partition),
        "sparse product": lambda: (matrix @ X.T).T,
        "dense product": lambda: as_floats(X) @ dense,
    }
    output = measure(benchmark, who, label_of(transform.__name__, X), threads, calls[who])
    assert_allclose(output[:50], X[:50].astype(float) @ dense, atol=1e-2)


@each_thread_count
@each_size
def test_reconstruct(benchmark, size, threads):
    X = noise((100, 128) if size == "small" else (1000, 1024), "float32")
    pairings = interlaced_pairings(X.shape[1], depth=4)
    coefficients, label = scatter_interlaced(X, pairings), label_of("reconstruct", X)
    output = measure(benchmark, OURS, label, threads, lambda: reconstruct(coefficients, pairings))
    assert_allclose(output, X, atol=1e-3)


@each_thread_count
@each_dtype
@each_size
def test_learn_partition(benchmark, size, dtype, threads):
    X = digits(size, dtype)
    label = label_of("learn_partition", X)
    partition = measure(benchmark, OURS, label, threads, lambda: gh.learn_partition(X, DEPTH))
    assert len(partition.sets(DEPTH)) == -(-X.shape[1] // 2**DEPTH)


@each_thread_count
@pytest.mark.parametrize(
    "n_nodes", [pytest.param(1000, id="small"), pytest.param(100_000, marks=pytest.mark.slow)]
)
def test_learn_partition_on_a_sphere(benchmark, n_nodes, threads):
    sphere = gh.Sphere(n_nodes)
    X, _ = sphere.sample_mnist(500, rotation="uniform")
    label = label_of("learn_partition on a sphere", X)
    partition = measure(benchmark, OURS, label, threads, lambda: gh.learn_partition(X, 8, sphere))
    assert (gh.analysis.connectivity(partition, sphere) == 1).all()


@each_thread_count
@each_dtype
@each_size
@pytest.mark.parametrize("step", ["fit", "transform"])
@pytest.mark.parametrize("kind", ["HaarScattering", "FreeHaarScattering"])
def test_transformers(benchmark, kind, step, size, dtype, threads):
    X = digits(size, dtype)
    transformer = getattr(gh, kind)(depth=4, n_transforms=4).fit(X)
    label = label_of(f"{kind}.{step}", X)
    measure(benchmark, OURS, label, threads, lambda: getattr(transformer, step)(X))
    energies = np.square(transformer.transform(X[:5])).sum(axis=1)
    assert_allclose(energies, 4 * np.square(X[:5].astype(float)).sum(axis=1), rtol=1e-4)


def networkx_connectivity(levels, graph):
    return [np.mean([nx.is_connected(graph.subgraph(nodes)) for nodes in sets]) for sets in levels]


@each_of("networkx")
@each_size
def test_connectivity(benchmark, size, who):
    side = 16 if size == "small" else 128
    graph = gh.Grid(side, side)
    partition = gh.learn_partition(noise((20, side**2), "uint8"), DEPTH, gh.Grid(side, side, True))
    levels = [
        [nodes.tolist() for nodes in partition.sets(level) if len(nodes) > 1]
        for level in range(1, DEPTH + 1)
    ]
    calls = {
        OURS: lambda: gh.analysis.connectivity(partition, graph)[1:],
        "networkx": lambda: networkx_connectivity(levels, graph),
    }
    shares = measure(benchmark, who, f"connectivity {side**2:,} nodes", "one", calls[who])
    assert_allclose(shares, networkx_connectivity(levels, graph))
