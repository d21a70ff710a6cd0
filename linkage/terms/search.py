"""Term search on Spark: learn the misspellings in a corpus, then find every mention."""

from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from linkage.errors import InputError
from linkage.read import find_column
from linkage.read.columns import quoted
from udfs.terms.dictionary import Dictionary
from udfs.terms.mentions import MEANING, mention_batches
from udfs.terms.rule import DEFAULT_RULE, Rule
from udfs.terms.trie import MAX_DISTANCE
from udfs.terms.variants import VARIANTS, variant_batches
from udfs.terms.words import count_words, fold

MOST_VARIANTS = 2_000_000


def select_notes(table: DataFrame, id: str, text: str, source: str = "The input") -> DataFrame:
    """The two columns that the other functions take: `document_id` and `text`."""
    ids = quoted(find_column(table, id, "the document id", source))
    texts = quoted(find_column(table, text, "the text to search", source))
    notes = table.select(ids.alias("document_id"), texts.alias("text"))
    kind = dict(notes.dtypes)["text"]
    if kind not in ("string", "void"):
        raise InputError(f'{source}: column "{text}" holds {kind}, not text.')
    return notes.withColumn("text", F.col("text").cast("string"))


def learn_variants(
    notes: DataFrame, dictionary: Dictionary, rule: Rule = DEFAULT_RULE
) -> DataFrame:
    """The words of the notes that misspell a dictionary word. Each is judged once."""
    total = F.sum("occurrences").alias("occurrences")
    counts = notes.select("text").mapInArrow(count_words, "word string, occurrences long")
    judge = partial(variant_batches, dictionary=dictionary, rule=rule)
    variants = counts.groupBy("word").agg(total).mapInArrow(judge, from_arrow_schema(VARIANTS))
    # Words that differ only in accents are one variant.
    return variants.groupBy("variant", "word", "string_sim", "phonetic_sim").agg(total)


def find_mentions(
    notes: DataFrame, dictionary: Dictionary, variants: DataFrame | None = None, distance: int = 0
) -> DataFrame:
    """The mentions whose words are within `distance` of a term's words or of their variants."""
    if not 0 <= distance <= MAX_DISTANCE:
        raise InputError(f"Expected a distance from 0 to {MAX_DISTANCE}; got {distance}.")
    known = [] if variants is None else _collect(variants)
    schema = StructType([notes.schema["document_id"]])
    schema.add("start", "long").add("end", "long").add("text", "string")
    for field in from_arrow_schema(MEANING):
        schema.add(field)
    search = partial(mention_batches, dictionary=dictionary, variants=known, distance=distance)
    return notes.select("document_id", "text").mapInArrow(search, schema)


def count_mentions(mentions: DataFrame) -> DataFrame:
    """A row for each term that was found, the commonest first."""
    counts = mentions.groupBy("term").agg(
        F.count("*").alias("mentions"),
        F.count_distinct("document_id").alias("documents"),
        F.count_if("misspelt").alias("misspelt"),
        F.count_if("ambiguous").alias("ambiguous"),
    )
    return counts.repartition(1).sortWithinPartitions(F.desc("mentions"), "term")


def _collect(variants: DataFrame) -> list[tuple[str, str]]:
    rows = variants.select("variant", "word").dropna().limit(MOST_VARIANTS + 1).collect()
    if len(rows) > MOST_VARIANTS:
        raise InputError(
            f"There are over {MOST_VARIANTS:,} variants. Use a stricter rule or fewer terms."
        )
    return [(fold(variant), fold(word)) for variant, word in rows]
