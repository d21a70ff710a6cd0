"""Reading and writing linear conditions such as `wages + other <= 0.5 * turnover`."""

import ast
import re
from collections.abc import Sequence

import numpy as np

from linkage.errors import InputError, did_you_mean
from udfs.edit.edits import Edits, Field

LONGEST = 2_000  # characters


def parse_condition(text: str, fields: Sequence[Field]) -> list[np.ndarray]:
    """Rows of a factor for each field and then a constant; each row's sum must be at most 0.

    >>> parse_condition("a <= 2 * `b c` + 1", [Field("a"), Field("b c")])
    [array([ 1., -2., -1.])]
    """
    if len(text) > LONGEST:
        raise InputError(f"it is longer than {LONGEST:,} characters.")
    try:
        # The text is only parsed, never run. Quoted names become strings and "=" a comparison.
        source = re.sub(r"`((?:[^`]|``)+)`|(?<![<>=!])=(?!=)", _as_python, text.strip())
        tree = ast.parse(source, mode="eval").body
        if not isinstance(tree, ast.Compare):
            raise SyntaxError
        sides = [_linear(side, fields) for side in [tree.left, *tree.comparators]]
    except (SyntaxError, ValueError, RecursionError, OverflowError):
        raise InputError(f'"{text}" is not a linear condition such as "a + b <= 2 * c".') from None
    steps = zip(sides, tree.ops, sides[1:], strict=False)
    return [row for left, sign, right in steps for row in _rows(left - right, sign, fields)]


def describe(edits: Edits) -> list[str]:
    """Each row in words."""
    return [_describe(edits, row) for row in range(len(edits))]


def _as_python(match: re.Match[str]) -> str:
    return "==" if match[1] is None else repr(match[1].replace("``", "`"))


def _linear(node: ast.expr, fields: Sequence[Field]) -> np.ndarray:
    match node:
        case ast.Name(name) | ast.Constant(str(name)):
            numbers = [field.name for field in fields if not field.values]
            if name not in numbers:
                raise InputError(f'"{name}" is not a number field.{did_you_mean(name, numbers)}')
            return np.array([*(field.name == name for field in fields), 0], float)
        case ast.Constant(int(value) | float(value)) if np.isfinite(float(value)):
            return np.append(np.zeros(len(fields)), float(value))
        case ast.UnaryOp(ast.USub(), operand):
            return -_linear(operand, fields)
        case ast.BinOp(left, operator, right):
            return _combine(_linear(left, fields), operator, _linear(right, fields))
    raise SyntaxError


def _combine(left: np.ndarray, operator: ast.operator, right: np.ndarray) -> np.ndarray:
    match operator:
        case ast.Add():
            return left + right
        case ast.Sub():
            return left - right
        case ast.Mult() if not left[:-1].any():
            return left[-1] * right
        case ast.Mult() if not right[:-1].any():
            return left * right[-1]
        case ast.Div() if right[-1] and not right[:-1].any():
            return left / right[-1]
    raise SyntaxError


def _rows(gap: np.ndarray, sign: ast.cmpop, fields: Sequence[Field]) -> list[np.ndarray]:
    match sign:
        case ast.LtE():
            return [gap]
        case ast.GtE():
            return [-gap]
        case ast.Eq():
            return [gap, -gap]
        case ast.Lt() | ast.Gt():
            return [_strictly(gap if isinstance(sign, ast.Lt) else -gap, fields)]
    raise InputError("the comparison must be one of =, <=, >=, < and >.")


def _strictly(gap: np.ndarray, fields: Sequence[Field]) -> np.ndarray:
    """Below zero means a whole step below it, which needs fields that move in steps."""
    decimals = [field.decimals for field, factor in zip(fields, gap, strict=False) if factor]
    if None in decimals or (gap[:-1] % 1).any():
        raise InputError('"<" and ">" need whole factors and fields with decimals. Use <= or >=.')
    steps = 10.0 ** max((places or 0 for places in decimals), default=0)
    return np.append(gap[:-1], (np.floor(round(gap[-1] * steps, 6)) + 1) / steps)


def _describe(edits: Edits, row: int) -> str:
    conditions = " and ".join(
        f"{field.name} in ({', '.join(np.array(field.values)[edits.sets[row, edits.span(index)]])})"
        for index, field in enumerate(edits.fields)
        if edits.restricts[row, index]
    )
    terms, bound = edits.terms[row], edits.bounds[row]
    if not terms.any():
        return f"never {conditions}"
    unit = np.abs(terms[terms != 0]).min()
    left, right = (
        _side(edits, terms / unit, -bound / unit),
        _side(edits, -terms / unit, bound / unit),
    )
    return f"{left} <= {right}" + (f" when {conditions}" if conditions else "")


def _side(edits: Edits, terms: np.ndarray, constant: float) -> str:
    """The positive terms."""
    parts = [
        f"{factor:.12g} * {field.name}".removeprefix("1 * ")
        for field, factor in zip(edits.fields, terms, strict=True)
        if factor > 0
    ]
    return " + ".join(parts + ([f"{constant:.12g}"] if constant > 0 else [])) or "0"
