"""Between a user's columns and the vectors that edits are checked on."""

from dataclasses import dataclass, replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from linkage.errors import InputError
from linkage.numeric import as_number, number_columns
from linkage.read import find_column
from linkage.read.columns import quoted
from udfs.edit.edits import Field


@dataclass(frozen=True)
class Coding:
    """A field with the column that holds it."""

    field: Field
    name: str
    kind: T.DataType

    @staticmethod
    def of(frame: DataFrame, field: Field, where: str) -> "Coding":
        """A column that holds few decimals limits its field to as few."""
        if field.values:
            name = find_column(frame, field.name, "fields", where)
        else:
            (name,) = number_columns(frame, [field.name], where)
        kind = frame.schema[name].dataType
        if not isinstance(kind, T.AtomicType):
            raise InputError(f'{where}: column "{name}" holds {kind.simpleString()}, not values.')
        if not field.values and isinstance(kind, T.IntegralType | T.DecimalType):
            held = getattr(kind, "scale", 0)
            decimals = held if field.decimals is None else min(held, field.decimals)
            field = replace(field, decimals=decimals if decimals <= 9 else None)
        return Coding(field, name, kind)

    @property
    def column(self) -> Column:
        return quoted(self.name)

    def encode(self, frame: DataFrame) -> Column:
        """A number or the position of a value; NaN, which joins to itself, for anything else."""
        if self.field.values:
            text = F.coalesce(F.trim(self.column.cast("string")), F.lit(""))
            position = F.call_function("array_position", self._values(), text)
            code = F.when(position > 0, position - 1)
        else:
            code = as_number(frame, self.name)
        return F.coalesce(code.cast("double"), F.lit(float("nan")))

    def kept(self) -> Column:
        """The column as it is, in a type wide enough for any imputed value."""
        if isinstance(self.kind, T.FloatType):  # by way of text, so that 0.1 stays 0.1
            return self.column.cast("string").cast(self._wide())
        return self.column.cast(self._wide())

    def decode(self, code: Column) -> Column:
        if self.field.values:
            text = F.get(self._values(), code.cast("int"))
            return F.when(text != "", text).cast(self.kind)
        if isinstance(self.kind, T.StringType):
            whole = (code == F.rint(code)) & (F.abs(code) < 2.0**53)
            return F.when(whole, code.cast("long").cast("string")).otherwise(code.cast("string"))
        return code.cast(self._wide())

    def holds_its_values(self) -> Column:
        """Whether each listed value survives being stored in the column."""
        stored = f"cast(try_cast(value as {self.kind.simpleString()}) as string)"
        return F.expr(f"value = '' or value <=> {stored}")

    def _values(self) -> Column:
        return F.array(*map(F.lit, self.field.values))

    def _wide(self) -> T.DataType:
        if self.field.values or isinstance(self.kind, T.StringType):
            return self.kind
        if isinstance(self.kind, T.DecimalType):
            return T.DecimalType(38, self.kind.scale)
        return T.LongType() if isinstance(self.kind, T.IntegralType) else T.DoubleType()
