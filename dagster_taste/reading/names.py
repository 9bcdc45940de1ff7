"""The words that files use for columns and answers, as `key` spells them."""

import functools
import re
import unicodedata

from dagster_taste.text.spelling import folded


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def each(stems: str, endings: str) -> tuple[str, ...]:
    """Every stem with every ending; `-` stands for no ending."""
    return tuple(stem + end.strip("-") for end in endings.split() for stem in stems.split())


_NUMBERED = "- number no nr num id code"

# Of several columns that say the same thing, the earliest name here is used: a panelist's code
# before their name, and a product's name before its code.
# Kinds of study add roles of their own.
ROLE_NAMES: dict[str, tuple[str, ...]] = {
    "panelist": each(
        "panelist panellist assessor judge subject taster participant respondent consumer "
        "evaluator rater person juge sujet paneliste panelista prufer pruefer catador "
        "tester cupper provador julgador juez giudice degustateur",
        "code id - s number no nr name",
    ),
    "product": each("product sample produit produkt producto probe muestra", "name - s")
    + each("product sample", "code id number no nr"),
    "session": each("session sitting seance sitzung sesion", f"{_NUMBERED} name"),
    "replicate": each("replicate replica replication rep repeat repetition", _NUMBERED)
    + words("replicates replications reps repeats repetitions wiederholung repeticion")
    + words("repeticao ripetizione herhaling"),
    "position": each("serving sample presentation tasting", "position order sequence")
    + words("position rank sequence order pos rang ordre reihenfolge"),
    "attribute": each("attribute descriptor attribut descripteur variable", "name - code id"),
    "score": words("score rating value intensity"),
    "product_a": each("product sample", "a 1") + each("first", "product sample served -"),
    "product_b": each("product sample", "b 2") + each("second", "product sample served -"),
    "answer": words("answer response samedifferent sameordifferent"),
    "time": each("day week month", "- s")
    + each("storage", "time day days week weeks month months"),
    "correct": words("correct iscorrect wascorrect ncorrect numbercorrect correctanswers"),
    "batch": each("batch lot", _NUMBERED),
    "pair": each("pair", _NUMBERED),
    "count": words("count counts n frequency freq votes"),
    "segment": (),
}
# These may also be attributes or details, so they are the product only where nothing else is.
OTHER_PRODUCT_NAMES = each(
    "treatment trt tratamiento traitement brand marque marca juice wine beer food cheese coffee "
    "variety cultivar formulation formula recipe stimulus prototype amostra campione prodotto "
    "produto echantillon",
    "name - code id",
)

# Whole headers, and last words of headers, that suggest bookkeeping. "Green notes" and
# "Melting time" are attributes, so "notes" and "time" count only on their own.
NOT_ATTRIBUTES = frozenset(
    words(
        "age gender sex name firstname lastname surname phone telephone mail notes note time day "
        "week month year booth block row index test study project panel site location status "
        "starttime endtime completiontime timetaken durationinseconds blindingcode blindcode "
        "samplesetnumber sampletype testname duration responsetime servingtime sessiontime "
        "elapsedtime ageyears obs observation comment comments remark remarks progress finished "
        "ipaddress locationlatitude locationlongitude distributionchannel userlanguage "
        "externalreference recipientfirstname recipientlastname"
    )
    + ROLE_NAMES["batch"]
)
NOT_ATTRIBUTE_ENDINGS = frozenset(
    words("id code email comment comments remark remarks timestamp date datetime number no nr")
)
ALSO_PRODUCTS = words("test date value")

# Dates are a fruit, wine has age, and an aftertaste has a duration.
ALSO_ATTRIBUTES = words("date age time note notes duration")
COMMENTS = words("comment comments remark remarks note notes")
SITTINGS = words("day date week visit round time month occasion block tag jour dia")

MISSING = words("na n/a #n/a n.a. nan null - – — .")
MEANS = words("mean means average avg median mittelwert moyenne promedio") + tuple(
    f"{whose} {word}" for whose in ("panel", "grand", "overall") for word in ("mean", "average")
)
SUMMARIES = (*MEANS, *words("total totals subtotal overall"), "grand total")
SPREADS = (
    *words("sd stdev std stddev se sem cv variance min max minimum maximum sum count n"),
    "std deviation",
    "std dev",
    "st dev",
    "standard deviation",
)
SUMMARY_SHEETS = words("summary mean means average averages pivot statistics stats anova")

NO_PREFERENCE = (*words("none neither tie equal same both np"), "no preference", "no choice")
FIRST, SECOND = words("first a 1 1st left"), words("second b 2 2nd right")
YES, NO = words("yes y true t 1 wahr vrai"), words("no n false f 0 falsch faux")
RIGHT, WRONG = words("right correct hit richtig"), words("wrong incorrect miss")
SAME = (*words("same s identical alike equal gleich"), "the same", "no difference", "not different")
DIFFERENT = (*words("different d diff differ verschieden"), "not same", "not the same")
NO_ANSWER = ("no answer", "no response", "missing", "skipped")

# Headers that make the column beside them a tally: the number of all answers, or of the others.
TOTALS = each("total ntotal", "- answers responses trials tests n") + words(
    "trials ntrials tests attempts outof of answers responses"
)
SAID_DIFFERENT = words(
    "different isdifferent saiddifferent aredifferent aretheydifferent ndifferent"
)
OPPOSITES = {
    "correct": words("incorrect wrong nincorrect nwrong numberincorrect incorrectanswers"),
    "same": SAID_DIFFERENT,
}
TOTAL_ROWS = (*words("total totals sum subtotal"), "grand total")

# In [columns], these stand for the name of the file or sheet, and for a label for each row.
FILE_NAME, EACH_ROW = "(file)", "(row)"

_CODED = re.compile(
    "(id|code|timestamp|no|nr|(cup|tray|booth|plate|seat|glass|bottle|jar|serving|run)number)$"
)
_SENSORY = re.compile(
    r"(?i)(sweet|sour|bitter|salt|acid|fruit|crisp|firm)(i?ness|y|ity|ic)?(?![a-z\d])|aroma|odou?r"
    r"|flavou?r|taste|textur|colou?r|liking|overall|intens|astring|appear|prefer|attribute|descript"
)
_PERSONAL = re.compile(
    r"^(age|age\W*years\W*|age group|gender|sex)$|frequency|how often|consumption|income|education"
)
_OPEN_QUESTION = re.compile(r"^(what|why|describe|any)\b|feedback|observa|suggest|coment|komment")
_QUESTION_PREFIX = re.compile(r"Q\d+(?:_\d+)*__(?=.)")


@functools.lru_cache(maxsize=4096)
def key(header: str) -> str:
    """A header without case, accents, spaces or punctuation."""
    plain = unicodedata.normalize("NFKD", without_question(header)).casefold()
    return "".join(filter(str.isalnum, plain))


def without_question(header: str) -> str:
    """Compusense's `Q1_3__Cocoa_aroma` as `Cocoa aroma`; any other header as it is."""
    prefix = _QUESTION_PREFIX.match(header)
    return header[prefix.end() :].replace("_", " ").strip() if prefix else header


def is_bookkeeping(header: str) -> bool:
    """Whether the header names an identifier, a time, a comment or a personal detail."""
    parts = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))
    ends_so = bool(parts) and parts[-1].lower() in NOT_ATTRIBUTE_ENDINGS
    return ends_so or key(header) in NOT_ATTRIBUTES or "email" in key(header)


def sounds_sensory(name: str) -> bool:
    return _SENSORY.search(name) is not None


def describes_person(header: str) -> bool:
    """Whether the header asks for somebody's age, habits or the like."""
    return _PERSONAL.search(folded(header).replace("_", " ")) is not None


def may_be_attribute(header: str) -> bool:
    """Whether a header that sounds like bookkeeping is also a usual name for an attribute."""
    whole = key(header)
    is_code = whole in NOT_ATTRIBUTES or _CODED.search(whole) is not None
    return whole in ALSO_ATTRIBUTES or not is_code


def unnamed(place: int) -> str:
    """What a column with no header is called, in messages and in study.toml."""
    return f"(column {place})"


def is_unnamed(header: str) -> bool:
    return header.startswith("(column ")


def asks_for_words(header: str) -> bool:
    """Whether a header is that of comments, or of an open question."""
    return key(header) in COMMENTS or _OPEN_QUESTION.search(header.lower()) is not None


SHEET, FILE = "(sheet)", "(file)"
"""What `split` calls a row's sheet and its file."""
