"""The reference rotation that the tasks of this folder share."""

from typing import Any

import numpy as np

from fly.task import Array, Trial, roundoff, wide


def partners(z: Array, pairing: str) -> Array:
    """Each element's partner, with the sign that it has in the rotation."""
    if pairing == "neox":
        low, high = np.split(z, 2, axis=-1)
        return np.concatenate([-high, low], axis=-1)
    return np.stack([-z[..., 1::2], z[..., 0::2]], axis=-1).reshape(z.shape)


def per_element(table: Array, width: int, pairing: str) -> Array:
    """A table with an entry for each pair gives it to both elements."""
    if table.shape[-1] == width:
        return table
    return np.tile(table, 2) if pairing == "neox" else np.repeat(table, 2, axis=-1)


def rotation(
    heads: Array, cos: Array, sin: Array, pairing: str, part: slice = slice(None)
) -> tuple[Array, Array]:
    """The heads with `part` of each rotated, and the sum of its two terms' magnitudes."""
    reference, terms = wide(heads), np.zeros(heads.shape)
    z = reference[..., part]
    straight = z * per_element(wide(cos), z.shape[-1], pairing)
    crossed = partners(z, pairing) * per_element(wide(sin), z.shape[-1], pairing)
    reference[..., part], terms[..., part] = straight + crossed, abs(straight) + abs(crossed)
    return reference, terms


def expect_rotation(t: Trial, y: Array, reference: Array, terms: Array) -> None:
    """Allows for arithmetic in f32 and one rounding. What is not rotated must be copied."""
    rounding = roundoff(y.dtype) * abs(reference) * (terms > 0)
    t.expect(y, reference, rounding + 2.0**-22 * terms)


def rotated_part(d: int, rotary_dim: int, trailing: bool) -> slice:
    return slice(d - rotary_dim, d) if trailing else slice(rotary_dim)


def configured(t: Trial, /, **parameters: Any) -> None:
    """A case for parameters that must be refused."""
    t.compile(**parameters)
