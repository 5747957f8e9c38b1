"""Lists the clues that records have.

Stored clues were made by these very definitions, so changing one needs a new format version.
"""

import polars as pl

from skosalign.core.clues import Kind
from skosalign.core.iris import MINTED
from skosalign.core.records import Records
from skosalign.text.words import composed, fold_accents
from skosalign.vocabularies import schemes

#: Words count by their first letters, which joins "Jahrbuch" and "Jahrbücher" in any language.
LETTERS = 6
#: Three letters or more. Chinese and Japanese have no spaces, and are cut into pairs.
_WORD = r"\p{Han}{1,2}|[\w&&\P{Han}]{3,}"
#: A long word is likely to be a compound, whose last letters tell what kind of thing it is.
_LONG, _ENDING = 9, 5
MAX_CREATORS = 4
#: Of a longer title, only the beginning is read.
MAX_TITLE = 500


def words_in(texts: pl.Series) -> pl.DataFrame:
    """A row for each word: the `row` of its text, the `text` that counts, the word as `shown`."""
    words = composed(texts.str.head(MAX_TITLE)).str.to_lowercase().str.extract_all(_WORD)
    rows = words.alias("shown").to_frame().with_row_index("row").explode("shown").drop_nulls()
    return rows.select("row", text=fold_accents(rows["shown"]).str.head(LETTERS), shown="shown")


def described(concepts: pl.Series, sources: pl.DataFrame) -> pl.DataFrame:
    """The `name` and the `broader` ones of each `concept`. A new heading is its own name."""
    known = concepts.alias("concept").to_frame()
    known = known.join(sources.unique("concept"), "concept", "left", maintain_order="left")
    new = known.filter(pl.col("name").is_null(), pl.col("concept").str.starts_with(MINTED))
    names = {concept: schemes.in_words(concept) for concept in new["concept"]}
    in_words = pl.col("concept").replace_strict(names, default="", return_dtype=pl.String)
    return known.with_columns(pl.col("name").fill_null(in_words), pl.col("broader").fill_null(""))


def of_concepts(concepts: pl.DataFrame, words: pl.DataFrame | None = None) -> pl.DataFrame:
    """The clues that each `concept` brings to a record: its words, itself, and those above it.

    `words` are those in the names, if the caller has them.
    """
    words = words_in(concepts["name"]) if words is None else words
    words = words.select(concepts["concept"].gather(words["row"]), *_clue(Kind.LABEL))
    above = concepts.select("concept", text=pl.col("broader").str.split(" ")).explode("text")
    subjects = pl.concat([concepts.select("concept", text="concept"), above])
    subjects = subjects.with_columns(shown="text").select("concept", *_clue(Kind.SUBJECT))
    return pl.concat([words, subjects]).filter(pl.col("text") != "")


def of_records(
    records: Records, by_concept: pl.DataFrame, words: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Each `record` with the `kind`, `text` and `shown` form of its clues, perhaps repeated.

    `words` are those in the titles, if the caller has them.
    """
    words = words_in(records.titles) if words is None else words
    follows = pl.col("row") == pl.col("row").shift()
    joined = (pl.col(name).shift() + " " + pl.col(name) for name in ("text", "shown"))
    phrases = words.with_columns(*joined, follows=follows).filter("follows")

    long = words.filter(pl.col("shown").str.len_chars() >= _LONG)
    ending = long["shown"].str.tail(_ENDING)
    endings = long.with_columns(text=fold_accents(ending), shown=ending)

    names = records.creators.str.split("|").list.head(MAX_CREATORS)
    creators = names.alias("shown").to_frame().with_row_index("row").explode("shown")
    bare = fold_accents(creators["shown"].str.head(MAX_TITLE)).str.replace_all(r"\W+", " ")
    creators = creators.with_columns(text=bare.str.strip_chars())

    def each(lists: pl.Series) -> pl.DataFrame:
        rows = lists.alias("text").to_frame().with_row_index("row").explode("text")
        return rows.with_columns(shown="text")

    own = {
        Kind.WORD: words,
        Kind.PHRASE: phrases,
        Kind.ENDING: endings,
        Kind.CREATOR: creators,
        Kind.LANGUAGE: each(records.languages.str.split("|")),
        Kind.DECADE: each((records.years // 10 * 10).cast(pl.String).str.split("|")),
    }
    parts = [rows.select(pl.col("row").alias("record"), *_clue(kind)) for kind, rows in own.items()]
    parts.append(records.source.join(by_concept, "concept").drop("concept"))
    return pl.concat(parts).filter(pl.col("text") != "")


def _clue(kind: Kind) -> list[pl.Expr]:
    return [pl.lit(int(kind), pl.UInt8).alias("kind"), pl.col("text"), pl.col("shown")]
