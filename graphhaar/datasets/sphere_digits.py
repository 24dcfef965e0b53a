"""MNIST digits projected on a sphere, each in a random frame."""

import numpy as np
from scipy.spatial.transform import Rotation

from graphhaar.datasets.mnist import SIDE, load_mnist
from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.parallel import run_blocks, slices

PADDED_SIDE = SIDE + 1  # interpolation on the last row or column reads one pixel further


def digits_on_sphere(
    points: np.ndarray,
    n_samples: int | None,
    rotation: str,
    subset: str,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The signals and labels of :meth:`graphhaar.Sphere.sample_mnist` at the given unit vectors."""
    if rotation not in ("small", "uniform"):
        raise ValueError(f"rotation must be 'small' or 'uniform', got {rotation!r}.")
    images, labels = load_mnist(subset)
    kept = np.flatnonzero(labels != 9)  # a turned 9 is a 6
    if n_samples is not None and n_samples > len(kept):
        raise ValueError(
            f"n_samples is {n_samples}, but subset={subset!r} has {len(kept)} digits other than 9."
        )
    # Drawn for all the digits, so that a smaller sample is the start of a larger one.
    zooms = rng.uniform(0.75, 0.95, len(kept))[:n_samples]
    kept = kept[:n_samples]
    frames = random_frames(len(kept), rotation, rng)
    return project(images[kept], frames, zooms, points, n_jobs), labels[kept]


def random_frames(count: int, rotation: str, rng: np.random.Generator) -> np.ndarray:
    """Orthonormal 3 x 3 matrices: uniform rotations, or turns of about 14 degrees."""
    if rotation == "uniform":
        return Rotation.from_quat(rng.standard_normal((count, 4))).as_matrix()
    frames = np.linalg.svd(0.2 * rng.standard_normal((count, 3, 3)) + 0.8 * np.diag([3, 2, 1])).U
    return frames * np.copysign(1, frames.diagonal(axis1=1, axis2=2))[:, None, :]


def project(
    images: np.ndarray,
    frames: np.ndarray,
    zooms: np.ndarray,
    points: np.ndarray,
    n_jobs: int | None = None,
) -> np.ndarray:
    """With ``c = frame.T @ point``, read each image at ``zoom * (c[1], c[2]) / c[0]``."""
    axes = np.array(frames.transpose(0, 2, 1), np.float32, order="C")
    axes[:, 1:] *= zooms[:, None, None]
    coordinates = np.array(points.T, np.float32, order="C")
    signals = np.empty((len(images), len(points)), np.float32)

    def project_block(block: slice) -> None:
        padded = np.pad(images[block].reshape(-1, SIDE, SIDE), [(0, 0), (0, 1), (0, 1)])
        pixels = padded.reshape(len(padded), -1).astype(np.float32)
        rows, columns = np.empty((2, len(points)), np.float32)
        inside = np.empty(len(points), np.uint32)
        _project(pixels, axes[block], coordinates, rows, columns, inside, signals[block])

    run_blocks(project_block, slices(len(images), 256), n_jobs)
    return signals


@kernel(fastmath={"contract"})
def _project(
    pixels: np.ndarray,
    axes: np.ndarray,
    points: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    inside: np.ndarray,
    signals: np.ndarray,
) -> None:
    half = np.float32((SIDE - 1) / 2)
    for sample in range(len(pixels)):
        image, signal, frame = pixels[sample], signals[sample], axes[sample]
        ax, ay, az = frame[0, 0], frame[0, 1], frame[0, 2]
        rx, ry, rz = frame[1, 0], frame[1, 1], frame[1, 2]
        ux, uy, uz = frame[2, 0], frame[2, 1], frame[2, 2]
        for node in range(len(signal)):
            x, y, z = points[0, node], points[1, node], points[2, node]
            ahead = ax * x + ay * y + az * z
            right = rx * x + ry * y + rz * z
            up = ux * x + uy * y + uz * z
            is_inside = (abs(right) < ahead) & (abs(up) < ahead)
            rows[node] = half - half * (up / ahead) if is_inside else np.float32(-1)
            columns[node] = half + half * (right / ahead)
            signal[node] = 0

        # A fifth of the nodes see the image, in no order: list them without a branch to mispredict.
        n_inside = np.uint32(0)
        for node in range(len(signal)):
            inside[n_inside] = node
            n_inside += np.uint32(rows[node] >= 0)

        for node in inside[:n_inside]:
            top, left = np.floor(rows[node]), np.floor(columns[node])
            down, across = rows[node] - top, columns[node] - left
            corner = int(top) * PADDED_SIDE + int(left)
            below = corner + PADDED_SIDE
            upper = image[corner] + across * (image[corner + 1] - image[corner])
            lower = image[below] + across * (image[below + 1] - image[below])
            signal[node] = upper + down * (lower - upper)
