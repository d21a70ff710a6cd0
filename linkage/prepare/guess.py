"""The type of a column, from its name and its values."""

import re
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from udfs.clean import Cleaning, clean, part
from udfs.clean.dates import DAY_NUMBER, SPREADSHEET
from udfs.clean.kinds import NO_VALUE_WORDS
from udfs.compare.nicknames import nickname_table


class Guess(NamedTuple):
    type: str
    meaning: str = ""  # columns with the same meaning correspond, whatever they are called
    doubt: str = ""  # why the column is better left out
    format: str | None = None
    missing: tuple[str, ...] = ()  # stock values that stand for a blank in it


RECORD_NUMBER = r"\b(u?u?id|guid|key|ref|reference|row|index|(rec|record) ?(id|no|num|number))\b"
PERSONAL_NUMBER = r"\b(ssn|soc(ial)? sec\w*|nhs|nino|national|passport|tax|cpf|licen[cs]e)\b"
ABOUT_THE_RECORD = (
    r"\b(created?|updated?|modified|timestamp|(load|export|import|extract|visit|regist|admi[st]"
    r"|enrol|join|sign ?up)\w* (date|on|at|time)|notes?|comments?|remarks?)\b"
)
_BIRTH = r"(dob|birth|born)"
BIRTH_DATE = rf"{_BIRTH} ?(date|day|dt)?$"
# The first whose pattern is found in the words of the name, and whose type fits the values.
NAMED = (
    (r"\be ?mail", Guess("email", "email")),
    (r"\b(mobile|cell)", Guess("phone", "mobile")),
    (r"phone|\btel\b", Guess("phone", "phone")),
    (r"\b(ssn|soc(ial)? sec)", Guess("identifier", "social security number")),
    (PERSONAL_NUMBER, Guess("identifier")),
    (r"\bpost(al)? ?code|\bzip|\bplz\b", Guess("postcode", "postcode")),
    (r"\b(sex|gender)\b", Guess("category", "sex")),
    (rf"{_BIRTH} ?(place|city|town)|(place|city|town) of birth", Guess("category", "birthplace")),
    (rf"{BIRTH_DATE}|^{_BIRTH}\b", Guess("date", "birth")),
    (rf"{_BIRTH} ?(year|yr|y+)\b|year of birth|\byob\b", Guess("year", "birth year")),
    (rf"{_BIRTH} ?(mon(th)?|m+)\b|month of birth", Guess("category", "birth month")),
    (rf"{_BIRTH} ?(day|d+)\b|day of birth", Guess("category", "birth day")),
    (r"\b(middle|mi)\b|\binitial\b", Guess("initial", "middle name")),
    (r"\bmiddle ?name", Guess("given_name", "middle name")),
    (r"\b(maiden|birth) ?(sur)?name", Guess("surname", "maiden name")),
    (r"(first|given|fore|christian|\bf) ?names?\b|(first|given)$", Guess("given_name", "given")),
    (r"(last|family|sur|\bl) ?names?\b|last$", Guess("surname", "surname")),
    (r"\b(company|business|organi[sz]ation|firm|employer)\b", Guess("business_name", "business")),
    (r"\b(house|street|building) ?(no|nr|num|number)\b", Guess("house_number", "house number")),
    (r"\b(city|town|suburb|locality|municipality)\b", Guess("city", "city")),
    (r"\b(state|province|region)\b", Guess("category", "state")),
    (r"\bcounty\b", Guess("category", "county")),
    (r"\bcountry\b", Guess("category", "country")),
    (r"\baddr(ess)? ?(line)? ?[2-9]\b", Guess("text")),
    (r"\b(addr|address|street|road)\b", Guess("address", "address")),
    (r"\b(coordinates|lat ?(lon|lng|long))\b", Guess("coordinates", "coordinates")),
    (r"\bage\b", Guess("number", "age")),
    (r"\b(full|person|customer|patient|contact) ?name", Guess("full_name", "name")),
)
# The first that most values match.
SHAPED = (
    (r"^\S+@\S+\.\w+$", Guess("email", "email")),
    (r"^([A-Z]{1,2}\d[A-Z\d]{0,2} ?\d[A-Z]{2}|\d{5}-\d{4})$", Guess("postcode", "postcode")),
    (r"^(\+\d[-\d ().]{7,}|\(?\d{3}\)?[-. ]+\d{3}[-. ]\d{4})$", Guess("phone", "phone")),
    (r"^(18|19|20)\d\d$", Guess("year")),
    (r"^-?\d+\.\d+[, ]+-?\d+\.\d+$", Guess("coordinates", "coordinates")),
    (r"^(M|F|MALE|FEMALE)$", Guess("category", "sex")),
)
REAL_DATE = r"^(1[6-9]|20)\d\d-(0[1-9]|1[0-2])-[0-3]\d$"
QUANTITY = r"^-?(\d{1,4}|[\d,]*\.\d+|[\d. ]*,\d\d?)(E[-+]?0?\d)?$"
STOCK_DATES = ("0001-01-01", "1800-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "9999-12-31")
# A real surname such as Na or Null is rarer than this.
BLANK_SHARE, FEWEST_BLANKS = 0.01, 5
MOST = 0.7
CATEGORIES = 60
GIVEN_NAMES = 0.3  # of a column of given names are in the table of nicknames


def name_words(name: str) -> str:
    """
    >>> name_words("HomeAddress_2")
    'home address 2'
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def share(values: pa.Array, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(values, pattern, ignore_case=True)).as_py() or 0.0


def guess_column(name: str, values: pa.Array) -> Guess:
    said = values.filter(clean(values, Cleaning("category", missing=NO_VALUE_WORDS)).is_valid())
    if not len(said):
        return Guess("text", doubt="it is empty")
    guess = _guess(name_words(name), said)
    return guess._replace(missing=_blanks(Cleaning(guess.type, guess.format), values))


def _guess(words: str, values: pa.Array) -> Guess:
    named = (guess for pattern, guess in NAMED if re.search(pattern, words))
    guess = next((g for g in named if _fits(g.type, values)), None)
    guess = guess or _day_numbers(words, values) or _by_values(words, values)
    if guess.type == "address" and share(values, r"\d") < 0.5:
        guess = Guess("street", "street")
    if re.search(ABOUT_THE_RECORD, words):
        return guess._replace(doubt="it seems to describe the record, not who it is about")
    if re.search(RECORD_NUMBER, words) and not re.search(PERSONAL_NUMBER, words):
        return Guess("identifier", doubt="it may be a file's own numbering")
    return guess


def _blanks(cleaning: Cleaning, values: pa.Array) -> tuple[str, ...]:
    """What a program wrote for a blank, and the type would take for a value."""
    cleaned, least = clean(values, cleaning), max(BLANK_SHARE * len(values), FEWEST_BLANKS)
    stock = STOCK_DATES if cleaning.kind == "date" else NO_VALUE_WORDS
    return tuple(w for w in stock if pc.equal(cleaned, w.upper()).true_count >= least)


def _day_numbers(words: str, values: pa.Array) -> Guess | None:
    """Dates as a spreadsheet holds them. Only a column's name tells these from codes."""
    born = re.search(BIRTH_DATE, words)
    if not (born or re.search(r"\bdate\b", words)) or share(values, DAY_NUMBER) < 0.9:
        return None
    recent = share(values, r"^[1-4]\d{4}\b") > MOST  # from 1927 on
    return Guess("date", "birth" if born else "", format=SPREADSHEET) if recent else None


def _readable(kind: str, values: pa.Array) -> float:
    return 1 - clean(values, Cleaning(kind)).null_count / len(values)


def _fits(kind: str, values: pa.Array) -> bool:
    if kind == "initial":
        return share(values, r"^\pL\.?$") > MOST
    if kind == "email":
        return share(values, "@") > 0.5
    if kind == "phone":
        return share(values, r"(\d\D*){6}") > 0.5
    if kind in ("given_name", "surname", "full_name", "business_name", "city", "address"):
        return share(values, r"\pL") > MOST
    return _readable(kind, values) > 0.5


def _by_values(words: str, values: pa.Array) -> Guess:
    if (
        _readable("date", values) > MOST
        and share(clean(values, Cleaning("date")), REAL_DATE) > MOST
    ):
        return Guess("date")
    for pattern, guess in SHAPED:
        if share(values, pattern) > MOST:
            return guess
    distinct = pc.count_distinct(values).as_py()
    if share(values, r"^\S*\d[-\d\S ]*$") > MOST and share(values, r"\pL{3}.* |\d .*\pL{3}") < 0.3:
        return _code(values, distinct)
    if worded := _name_or_address(words, values):
        return worded
    return Guess("category" if distinct <= min(CATEGORIES, len(values) / 2) else "text")


def _code(values: pa.Array, distinct: int) -> Guess:
    if distinct <= min(CATEGORIES, len(values) / 2):
        return Guess("category")
    if share(values, QUANTITY) > MOST:
        serial = distinct == len(values)
        return Guess("number", doubt="it may be a file's own numbering" if serial else "")
    return Guess("identifier")


def _name_or_address(words: str, values: pa.Array) -> Guess | None:
    def having(parser: str, name: str) -> float:
        return 1 - part(values, parser, name).null_count / len(values)

    if having("business", "legal_form") > 0.2:
        return Guess("business_name", "business")
    spaced = share(values, r"\S[ ,]+\S")
    several_words = spaced > MOST
    if several_words and having("address", "street_type") > 0.5:
        return Guess("address", "address")
    given = part(values, "name", "given") if several_words else pc.utf8_upper(values)
    if pc.is_in(given, nickname_table().names).true_count > GIVEN_NAMES * len(values):
        return Guess("full_name", "name") if several_words else Guess("given_name", "given")
    if "name" not in words:
        return None
    if spaced < 1 - MOST:
        return Guess("surname", "surname")
    # Few businesses have a legal form in a directory, but their names run to any length.
    personal = share(values, r"^\pL[\pL'.-]*(,? +\pL[\pL'.-]*){1,3}$") > 0.9
    return Guess("full_name", "name") if personal else Guess("business_name", "business")
