"""A simulated room whose furniture moved between the reference and the scan."""

import numpy as np


def moved_room(seed, points, moved_share, moves_m):
    """Return a scan with the same noise everywhere, and a reference in which some boxes stand
    elsewhere. So the distances depend on place, and not on shape."""
    random, count = np.random.default_rng(seed), 24
    sizes = np.r_[random.uniform(0.5, [1.4, 1.4, 1.8], (count, 3)), [[13.6, 9.2, 2.6]]]
    corners = np.zeros((count + 1, 3))
    corners[:count, :2] = 2.2 * np.mgrid[:6, :4].reshape(2, -1).T
    corners[:count, :2] += random.uniform(0.5, 0.9, (count, 2))
    moves, moved = np.zeros_like(corners), random.permutation(count)[: round(moved_share * count)]
    steps = random.uniform(*moves_m, len(moved)) * np.exp(2j * np.pi * random.random(len(moved)))
    moves[moved, 0], moves[moved, 1] = steps.real, steps.imag
    areas = (sizes.prod(1)[:, None] / sizes).repeat(2, axis=1)
    areas[:count, 4] = areas[count, 5] = 0  # The boxes have no bottom, and the room no ceiling.

    def survey(size, corners, noise_m):
        box, face = np.divmod(random.choice(areas.size, size, p=areas.ravel() / areas.sum()), 6)
        places = random.random((size, 3))
        places[np.arange(size), face // 2] = face % 2
        return corners[box] + places * sizes[box] + random.normal(0, noise_m, (size, 3))

    return survey(points, corners, 0.004), survey(5 * points, corners + moves, 0.001)
