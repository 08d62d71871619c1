"""Times the gradients of three workloads in JAX, and prints `time NAME MILLISECONDS` for each.

The sizes are those that the C sources state. Each objective is jitted, in double precision.
"""

import math
import time

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import logsumexp

jax.config.update("jax_enable_x64", True)


def gmm(logit, mean, factor, point):
    k, d = mean.shape
    columns, rows = np.triu_indices(d, 1)
    lower = jnp.zeros((k, d, d)).at[:, rows, columns].set(factor[:, d:])
    lower += jnp.exp(factor[:, :d])[:, :, None] * jnp.eye(d)
    whitened = jnp.einsum("kij,nkj->nki", lower, point[:, None] - mean)
    score = logit + factor[:, :d].sum(1) - 0.5 * (whitened**2).sum(2)
    return logsumexp(score, 1).sum() - len(point) * logsumexp(logit)


def bundle(camera, position, pixel, camera_of, point_of):
    seen_by, point = camera[camera_of], position[point_of]
    angle = jnp.linalg.norm(seen_by[:, :3], axis=1, keepdims=True)
    axis = seen_by[:, :3] / angle
    along = (axis * point).sum(1, keepdims=True) * (1 - jnp.cos(angle))
    point = point * jnp.cos(angle) + jnp.cross(axis, point) * jnp.sin(angle) + axis * along
    flat = (point[:, :2] + seen_by[:, 3:5]) / (point[:, 2] + seen_by[:, 5] + 5)[:, None]
    r2 = (flat**2).sum(1)
    scale = (1 + seen_by[:, 6]) * (1 + r2 * (seen_by[:, 7] + seen_by[:, 8] * r2))
    return ((scale[:, None] * flat - pixel) ** 2).sum()


def pairs(position):
    r2 = ((position[:, None] - position) ** 2).sum(2)
    inverse6 = (r2 + 0.8) ** -3
    energy = 4 * inverse6 * (inverse6 - 1) * (1 - r2 / 36) ** 2
    return jnp.triu(jnp.where(r2 < 36, energy, 0), 1).sum()


def problems():
    """Each objective, the number of its inputs, and its arguments."""
    random = np.random.default_rng(1)

    def reals(*shape):
        return random.uniform(-1, 1, shape)

    views = 31843
    indices = [random.integers(count, size=views, dtype=np.int32) for count in (49, 7776)]
    return [
        (gmm, 3, [reals(25), reals(25, 10), 0.3 * reals(25, 55), reals(2000, 10)]),
        (bundle, 2, [0.3 * reals(49, 9), reals(7776, 3), reals(views, 2), *indices]),
        (pairs, 1, [5 * reals(1000, 3)]),
    ]


if __name__ == "__main__":
    print("JAX runs on:", jax.default_backend())
    for objective, inputs, arguments in problems():
        gradient = jax.jit(jax.value_and_grad(objective, tuple(range(inputs))))
        on_device = jax.device_put(arguments)
        least = math.inf
        for _ in range(20):
            start = time.perf_counter()
            jax.block_until_ready(gradient(*on_device))
            least = min(least, time.perf_counter() - start)
        print(f"time {objective.__name__} {1000 * least:.4f}")
