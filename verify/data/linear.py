"""Example C's linear model, and Remark 2's dependent observations."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import partial
from typing import Unpack, cast

import numpy as np
from flint import arb_mat, fmpq_mat, fmpz_mat
from sympy import Rational

from verify.data.docstrings import add_common_sections
from verify.data.enclosures import enclose_whitened_gram
from verify.data.moments import Statistic, validate_nonzero_spread
from verify.data.observations import (
    EXACT_CONTEXT,
    MatrixLike,
    Sample,
    SampleLike,
    get_machine_array,
    parse_exact_values,
    parse_matrix,
    parse_sample,
    parse_vector,
    to_fmpq,
    to_fraction,
)
from verify.data.reduction import (
    DataInterval,
    IntervalOptions,
    Reduction,
    ValidatedRequest,
    make_square_root,
    to_expression,
)
from verify.errors import InputError
from verify.mathematics.numbers import NumberLike, parse_positive
from verify.mathematics.precision import InsufficientPrecisionError, arb_precision
from verify.models import families
from verify.models.distributions.normal import normal
from verify.models.distributions.student_t import student_t

MAX_COLUMNS = 500  # of a design or a scale matrix


@add_common_sections
def contrast(
    design: MatrixLike, response: SampleLike, coefficients: SampleLike, **options: Unpack[IntervalOptions]
) -> DataInterval:
    """Compute a credible interval for l'beta, where response = design beta + normal errors.

    Parameters
    ----------
    design : array_like, shape (n, k)
        The design matrix, of full column rank, with n > k.
    response : array_like, shape (n,)
        The observations. Their common variance is unknown.
    coefficients : array_like, shape (k,)
        The vector l, not all 0.

    Examples
    --------
    >>> contrast([[1, 0], [1, 1], [1, 2]], [1, 3, 4], [0, 1], at_least=0, alpha=0.1, digits=6)
    Interval(lower=0.333695, upper=2.66631)
    """
    request = ValidatedRequest(options)
    return request.compute_staged_interval(partial(_reduce_contrast, design, response, coefficients))


@add_common_sections
def dependent_location(
    observations: SampleLike,
    scale_matrix: MatrixLike,
    *,
    df: NumberLike | None = None,
    **options: Unpack[IntervalOptions],
) -> DataInterval:
    """Compute a credible interval for the common location of correlated observations.

    Parameters
    ----------
    observations : array_like
        The sample: numbers, or strings, which are exact.
    scale_matrix : array_like, shape (n, n)
        Their symmetric positive definite scale matrix: the covariance, if they are normal.
    df : number, optional
        The degrees of freedom of a multivariate Student distribution. If omitted, it is normal.

    Examples
    --------
    >>> dependent_location([1, 2], [[2, 1], [1, 2]], at_least=0, alpha=0.1, digits=6)
    Interval(lower=0, upper=3.14991)
    """
    request = ValidatedRequest(options)
    values = parse_sample(observations)
    sigma = parse_scale_matrix(scale_matrix, len(values))
    y = make_column(values)
    ones = make_column([Fraction(1)] * len(values))
    weights = sigma.solve(ones)
    information = compute_dot_product(weights, ones)
    estimate = compute_dot_product(weights, y) / information
    if df is None:
        return request.compute_interval(
            Reduction(families.location(normal()), Rational(estimate), make_square_root(1 / information))
        )
    # Conditioning on the n - 1 differences adds n - 1 to df, and their quadratic form to the scale.
    df = parse_positive(df, "df")
    squares = compute_dot_product(y, sigma.solve(y)) - information * estimate**2
    total = df + len(values) - 1
    multiplier = make_square_root((df + squares) / total / information)
    return request.compute_interval(
        Reduction(families.location(student_t(total)), Rational(estimate), multiplier)
    )


def _reduce_contrast(
    design: MatrixLike, response: SampleLike, coefficients: SampleLike, *, exact: bool
) -> Reduction:
    doubles = None if exact else get_machine_array(design, 2)
    values = None if doubles is None else get_machine_array(response, 1, min_size=len(doubles))
    if doubles is not None and values is not None and doubles.shape[1] < len(doubles) == len(values):
        row_count, column_count = doubles.shape
        weights = _parse_contrast_weights(coefficients, row_count, column_count)
        solution = _solve_least_squares(*enclose_whitened_gram(doubles, values), weights)
    else:
        response_values = parse_exact_values(response)
        columns = parse_matrix(design, "the design", len(response_values))
        row_count = len(response_values)
        column_count = len(columns)
        weights = _parse_contrast_weights(coefficients, row_count, column_count)
        solution = _solve_least_squares(*_compute_scaled_gram([*columns, response_values]), weights)
    estimate, squares, factor = solution
    df = row_count - column_count
    variance = validate_nonzero_spread(squares, "The design fits the response exactly") / df
    return Reduction(families.student(df), to_expression(estimate), make_square_root(variance * factor))


def _parse_contrast_weights(coefficients: SampleLike, row_count: int, column_count: int) -> list[Fraction]:
    _validate_column_count(column_count)
    weights = validate_coefficients(parse_vector(coefficients, "coefficients", column_count))
    if row_count <= column_count:
        raise InputError(
            f"The design has {row_count} rows and {column_count} columns, which leaves nothing to estimate "
            "the variance from; it needs more rows than columns."
        )
    return weights


def _compute_scaled_gram(columns: list[list[Decimal] | Sample]) -> tuple[fmpq_mat, fmpq_mat]:
    """Return (A T)'(A T) for the matrix A with `columns`, and the diagonal T that makes A T integral."""
    basis = fmpq_mat(len(columns), len(columns))
    rows = []
    for index, column in enumerate(columns):
        row, basis[index, index] = _clear_denominators(column)
        rows.append(row)
    integers = fmpz_mat(rows)
    return fmpq_mat(integers * integers.transpose()), basis


def _clear_denominators(column: list[Decimal] | Sample) -> tuple[list[int], int]:
    """Return the integers c * `column`, and c."""
    if isinstance(column[0], Fraction):
        fractions = cast(Sample, column)
        denominator = math.lcm(*(value.denominator for value in fractions))
        return [value.numerator * (denominator // value.denominator) for value in fractions], denominator
    decimals = cast(list[Decimal], column)
    with localcontext(EXACT_CONTEXT):
        least_exponent = int(sum(decimals, Decimal(0)).as_tuple().exponent)
        scale = Decimal(1).scaleb(-least_exponent)
        return [int(value * scale) for value in decimals], int(scale)


def _solve_least_squares[Matrix: (fmpq_mat, arb_mat)](
    gram: Matrix, basis: Matrix, weights: list[Fraction]
) -> tuple[Statistic, Statistic, Statistic]:
    """Return l'beta, the residual sum of squares and l'(X'X)^-1 l, where l is `weights`.

    `gram` is (A T)'(A T) for A = [X, y] and the upper triangular `basis` T.
    """
    matrix_type = type(gram)
    *transformed, shift = (matrix_type([[*map(to_fmpq, weights), 0]]) * basis).entries()
    *rows, last_row = gram.tolist()
    design_gram = matrix_type([row[:-1] for row in rows])
    vectors = matrix_type([[row[-1], weight] for row, weight in zip(rows, transformed, strict=True)])
    try:
        forms = vectors.transpose() * design_gram.solve(vectors)
    except ZeroDivisionError:
        if isinstance(design_gram, arb_mat):
            raise InsufficientPrecisionError("the enclosure of the design is singular") from None
        echelon, _ = design_gram.rref()
        dependent = next(j for j in range(len(rows)) if echelon[j, j] == 0)
        raise InputError(
            f"The design is singular: column {dependent + 1} is 0 or a combination of those before it; "
            "remove it."
        ) from None
    scale = basis[len(rows), len(rows)]
    return (forms[0, 1] - shift) / scale, (last_row[-1] - forms[0, 0]) / (scale * scale), forms[1, 1]


def parse_scale_matrix(raw: object, order: int) -> fmpq_mat:
    columns = parse_matrix(raw, "the scale matrix", order)
    _validate_column_count(len(columns))
    if len(columns) != order:
        raise InputError(f"The scale matrix must be square, but has {order} rows and {len(columns)} columns.")
    rows = [list(map(to_fmpq, row)) for row in zip(*columns, strict=True)]
    for i, row in enumerate(rows):
        for j in range(i):
            # Accept an asymmetry of rounding size, 1e-14 relative to the diagonal.
            if (row[j] - rows[j][i]) ** 2 * 10**28 > abs(row[i] * rows[j][j]):
                raise InputError(
                    f"The scale matrix must be symmetric, but row {i + 1}, column {j + 1} differs "
                    f"from row {j + 1}, column {i + 1}."
                )
            row[j] = rows[j][i] = (row[j] + rows[j][i]) / 2
    sigma = fmpq_mat(rows)
    if not _is_positive_definite(sigma):
        raise InputError(
            "The scale matrix is not positive definite, or too nearly singular; check its entries."
        )
    return sigma


def _is_positive_definite(sigma: fmpq_mat) -> bool:
    """Prove it by diagonal dominance (Gershgorin), after a Cholesky change of basis found in doubles."""
    order = sigma.nrows()
    size = max(map(abs, sigma.entries()))
    if not size:
        return False
    scaled = sigma / size
    try:
        with np.errstate(all="ignore"):
            doubles = np.array([float(to_fraction(entry)) for entry in scaled.entries()]).reshape(
                order, order
            )
            basis = np.linalg.inv(np.linalg.cholesky(doubles))
    except np.linalg.LinAlgError:
        return False
    with arb_precision(128):
        change = arb_mat(basis.tolist())
        rows = (change * arb_mat(scaled) * change.transpose()).tolist()
        return all(2 * row[i] > sum(map(abs, row)) for i, row in enumerate(rows))


def validate_coefficients(coefficients: list[Fraction]) -> list[Fraction]:
    if not any(coefficients):
        raise InputError("The coefficients are all 0, so there is nothing to estimate.")
    return coefficients


def make_column(values: list[Fraction]) -> fmpq_mat:
    return fmpq_mat([[to_fmpq(value)] for value in values])


def compute_dot_product(left: fmpq_mat, right: fmpq_mat) -> Fraction:
    return to_fraction((left.transpose() * right)[0, 0])


def _validate_column_count(column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        raise InputError(f"The matrix has {column_count:,} columns, past the limit of {MAX_COLUMNS}.")
