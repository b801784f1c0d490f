"""Rigorous enclosures of sums and Gram matrices of large data, at the speed of double precision.

Each enclosure holds for all data that round to the given doubles, and so for their shortest decimals. The
error bounds assume IEEE arithmetic, in any order of summation. To make the rounding error smaller than that
of the data, each value is split into a multiple of a power of 2, whose sums are exact, and a small remainder.
"""

import math

import numpy as np
from flint import arb, arb_mat

from verify.mathematics.numbers import Doubles, FloatArray
from verify.mathematics.precision import InsufficientPrecisionError

_UNIT_ROUNDOFF = 2.0**-53
_SLACK = 1.01  # covers second-order terms, underflow, and the rounding of the error bounds themselves
_MAX_NORM = 1e100  # between this and its reciprocal, nothing overflows and underflow is negligible
_CHUNK_SIZE = 1 << 15  # values; keeps temporaries in the CPU cache
_BLOCK_SIZE = 128  # terms of a sum of squares that are added in doubles
_CHUNK_ROWS = 512


def enclose_moments(values: FloatArray) -> tuple[arb, arb]:
    """Enclose the mean of `values`, and their sum of squared deviations from it."""
    size = values.size
    chunks = [values[start : start + _CHUNK_SIZE] for start in range(0, size, _CHUNK_SIZE)]
    blocks = values[: size - size % _BLOCK_SIZE].reshape(-1, _BLOCK_SIZE)
    with np.errstate(all="ignore"):
        square_total = np.vecdot(blocks, blocks).sum() + np.square(values[blocks.size :]).sum()
    norm = float(_bound_norms(np.sqrt(square_total)))
    absolute_sum = math.sqrt(size) * norm  # bounds the sum of |x|, by the Cauchy-Schwarz inequality
    grid = np.float64(_round_up_to_power(np.float64(absolute_sum))) * 2.0**-50
    buffer = np.empty(_CHUNK_SIZE)
    total = arb(0)
    for chunk in chunks:
        leading = _round_to_grid(chunk, grid, buffer[: chunk.size])
        total += float(leading.sum())  # exact: each partial sum is a multiple of `grid` below 2**53 * `grid`
        total += float(np.subtract(chunk, leading, out=leading).sum())
    sum_error = _UNIT_ROUNDOFF * (absolute_sum + _CHUNK_SIZE * size * grid)
    mean = (total + arb(0, _SLACK * sum_error)) / size

    centre = float(mean.mid())
    chunk_sums = [_sum_squares(np.subtract(chunk, centre, out=buffer[: chunk.size])) for chunk in chunks]
    # A term passes through a subtraction, which counts twice, a square, and two sums.
    relative_error = _SLACK * _UNIT_ROUNDOFF * (_BLOCK_SIZE + 3)
    squares = sum(chunk_sums, arb(0)) * arb(1, relative_error)
    # By the triangle inequality, the norm of the deviations changes by at most that of the data's rounding.
    deviation_norm = squares.sqrt() + arb(0, _SLACK * _UNIT_ROUNDOFF * norm)
    offset = mean - centre
    return mean, deviation_norm * deviation_norm - size * offset * offset


def enclose_whitened_gram(design: FloatArray, response: FloatArray) -> tuple[arb_mat, arb_mat]:
    """Return an enclosure of (A T)'(A T) for A = [`design`, `response`], and the exact matrix T.

    T is upper triangular with a unit diagonal, and makes the columns nearly orthogonal. In that basis the
    rounding of the data is amplified by the condition number of A, and not by its square.
    """
    row_count = len(design)
    order = design.shape[1] + 1
    with np.errstate(all="ignore"):
        norms = _bound_norms(
            np.sqrt(np.append(np.einsum("ij,ij->j", design, design), np.einsum("i,i", response, response)))
        )
    grids = _round_up_to_power(norms) * 2.0**-26
    exact_part = np.zeros((order, order))
    cross_part = np.zeros((order, order))
    buffers = np.empty((3, _CHUNK_ROWS, order))
    for start in range(0, row_count, _CHUNK_ROWS):
        rows, leading, remainder = buffers[:, : row_count - start]
        rows[:, :-1] = design[start : start + _CHUNK_ROWS]
        rows[:, -1] = response[start : start + _CHUNK_ROWS]
        np.subtract(rows, _round_to_grid(rows, grids, leading), out=remainder)
        exact_part += leading.T @ leading  # by Cauchy-Schwarz, each partial sum is under 2**53 grid units
        rows += leading
        cross_part += rows.T @ remainder
    # With A = H + L, A'A is H'H plus the symmetric part of (A + H)'L.
    cross_part = (cross_part + cross_part.T) / 2
    try:
        factor = np.linalg.cholesky(exact_part + cross_part, upper=True)
        basis = np.triu(np.linalg.inv(factor / factor.diagonal()[:, None]), 1) + np.eye(order)
    except np.linalg.LinAlgError:
        raise InsufficientPrecisionError("the design is singular in double precision") from None
    with np.errstate(all="ignore"):  # these bound the norms of the columns of |A| |T| and of |L| |T|
        spans = _bound_norms(norms @ np.abs(basis))
        remainder_spans = (math.sqrt(row_count) / 2 * grids) @ np.abs(basis)
    change = arb_mat(basis.tolist())
    gram = change.transpose() * (arb_mat(exact_part.tolist()) + arb_mat(cross_part.tolist())) * change

    term_count = _CHUNK_ROWS + row_count / _CHUNK_ROWS + 4
    product_error = term_count * _UNIT_ROUNDOFF * np.outer(spans + remainder_spans, remainder_spans)
    squared_lengths = [float(gram[index, index].abs_upper()) for index in range(order)]
    lengths = np.sqrt(squared_lengths + 2 * product_error.diagonal())
    # Rounding the data moves column j of A T by a vector of norm at most `shifts[j]`.
    shifts = _UNIT_ROUNDOFF * spans
    error = product_error + np.outer(shifts, lengths + shifts / 2)
    radii = (_SLACK * (error + error.T)).ravel().tolist()
    return gram + arb_mat(order, order, [arb(0, radius) for radius in radii]), change


def _sum_squares(values: FloatArray) -> float:
    """Return the sum of squares, with the rounding errors of _BLOCK_SIZE + 1 operations on each term."""
    split = values.size - values.size % _BLOCK_SIZE
    blocks = values[:split].reshape(-1, _BLOCK_SIZE)
    block_sums = np.vecdot(blocks, blocks).tolist()
    return math.fsum([*block_sums, values[split:] @ values[split:]])


def _bound_norms(norms: Doubles) -> Doubles:
    """Return upper bounds for the rounded Euclidean `norms`, which must be finite and in range."""
    if not np.all((1 / _MAX_NORM < norms) & (norms < _MAX_NORM)):
        raise InsufficientPrecisionError("the data are missing, or outside the safe range of doubles")
    return norms * (1 + 1e-9)


def _round_up_to_power(values: Doubles) -> Doubles:
    return np.ldexp(1.0, np.frexp(values)[1])


def _round_to_grid(values: FloatArray, grid: Doubles, out: FloatArray) -> FloatArray:
    """Round to the nearest multiple of the power of 2 `grid`, for |`values`| <= 2**50 * `grid`."""
    shift = 1.5 * 2.0**52 * grid
    return np.subtract(np.add(values, shift, out=out), shift, out=out)
