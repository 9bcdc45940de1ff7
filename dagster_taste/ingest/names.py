"""The words that files use for columns and answers, as `key` spells them."""

import functools
import re
import unicodedata


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _each(stems: str, endings: str) -> tuple[str, ...]:
    """Every stem with every ending; `-` stands for no ending."""
    return tuple(stem + end.strip("-") for end in endings.split() for stem in stems.split())


_NUMBERED = "- number no nr num id code"

# Of several columns that say the same thing, the earliest name here is used: a panelist's code
# before their name, and a product's name before its code.
ROLE_NAMES: dict[str, tuple[str, ...]] = {
    "panelist": _each(
        "panelist panellist assessor judge subject taster participant respondent consumer "
        "evaluator rater juge sujet paneliste panelista prufer pruefer catador",
        "code id - s number no nr name",
    ),
    "product": _each("product sample produit produkt producto probe muestra", "name - s")
    + _each("product sample", "code id number no nr"),
    "session": _each("session sitting seance sitzung sesion", f"{_NUMBERED} name"),
    "replicate": _each("replicate replica replication rep repeat repetition", _NUMBERED)
    + _words("wiederholung repeticion"),
    "position": _each("serving sample presentation tasting", "position order sequence")
    + _words("position rank sequence order pos rang ordre reihenfolge"),
    "attribute": _each("attribute descriptor attribut descripteur variable", "name - code id"),
    "score": _words("score rating value intensity"),
    "product_a": _each("product sample", "a 1") + _each("first", "product sample served -"),
    "product_b": _each("product sample", "b 2") + _each("second", "product sample served -"),
    "choice": _each("choice preferred chosen", "- product sample")
    + _words("preference prefer prefers winner answer response"),
    "answer": _words("answer response samedifferent sameordifferent"),
    "same": _words("same issame saidsame aresame aretheythesame identical nsame"),
    "different": _words(
        "different isdifferent saiddifferent aredifferent aretheydifferent ndifferent"
    ),
    "correct": _words("correct iscorrect wascorrect ncorrect numbercorrect correctanswers"),
    "batch": _each("batch lot", _NUMBERED),
    "pair": _each("pair", _NUMBERED),
    "count": _words("count counts n frequency freq votes"),
}

# Whole headers, and last words of headers, that are never attributes. "Green notes" and
# "Melting time" are attributes, so "notes" and "time" count only on their own.
NOT_ATTRIBUTES = frozenset(
    _words(
        "age gender sex name firstname lastname surname phone telephone mail notes note time day "
        "week month year booth block row index test study project panel site location status "
        "starttime endtime completiontime timetaken durationinseconds blindingcode blindcode "
        "samplesetnumber sampletype testname duration responsetime servingtime sessiontime "
        "elapsedtime ageyears obs observation"
    )
    + ROLE_NAMES["batch"]
)
NOT_ATTRIBUTE_ENDINGS = frozenset(
    _words("id code email comment comments remark remarks timestamp date datetime number no nr")
)
# Dates are a fruit, and wine has age: under these headers, what looks like scores is queried.
ALSO_ATTRIBUTES = _words("date age time note notes")

MISSING = _words("na n/a #n/a n.a. nan null - – — .")
MEANS = _words("mean means average avg median mittelwert moyenne promedio") + tuple(
    f"{whose} {word}" for whose in ("panel", "grand", "overall") for word in ("mean", "average")
)
SUMMARIES = (*MEANS, *_words("total totals subtotal overall"), "grand total")
SPREADS = (
    *_words("sd stdev std stddev se sem min max minimum maximum sum count n"),
    "std dev",
    "st dev",
    "standard deviation",
)
SUMMARY_SHEETS = _words("summary mean means average averages pivot statistics stats anova")

NO_PREFERENCE = (*_words("none neither tie equal same both np"), "no preference", "no choice")
FIRST, SECOND = _words("first a 1 1st left"), _words("second b 2 2nd right")
YES, NO = _words("yes y true t 1 wahr vrai"), _words("no n false f 0 falsch faux")
RIGHT, WRONG = _words("right correct hit richtig"), _words("wrong incorrect miss")
SAME = (
    *_words("same s identical alike equal gleich"),
    "the same",
    "no difference",
    "not different",
)
DIFFERENT = (*_words("different d diff differ verschieden"), "not same", "not the same")
NO_ANSWER = ("no answer", "no response", "missing", "skipped")

# Headers that make the column beside them a tally: the number of all answers, or of the others.
TOTALS = _each("total ntotal", "- answers responses trials tests n") + _words(
    "trials ntrials tests attempts outof of answers responses"
)
OPPOSITES = {
    "correct": _words("incorrect wrong nincorrect nwrong numberincorrect incorrectanswers"),
    "same": ROLE_NAMES["different"],
}
TOTAL_ROWS = (*_words("total totals sum subtotal"), "grand total")

# In [columns], this stands for the name of the file or sheet.
FILE_NAME = "(file)"

_QUESTION_PREFIX = re.compile(r"Q\d+(?:_\d+)*__(?=.)")


@functools.lru_cache(maxsize=4096)
def key(header: str) -> str:
    """A header without case, accents, spaces or punctuation."""
    plain = unicodedata.normalize("NFKD", without_question(header)).casefold()
    return "".join(filter(str.isalnum, plain))


def folded(label: str) -> str:
    """A label without case or stray spaces: labels that fold alike are the same label."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def without_question(header: str) -> str:
    """Compusense's `Q1_3__Cocoa_aroma` as `Cocoa aroma`; any other header as it is."""
    prefix = _QUESTION_PREFIX.match(header)
    return header[prefix.end() :].replace("_", " ").strip() if prefix else header


def is_bookkeeping(header: str) -> bool:
    """Whether the header names an identifier, a time, a comment or a personal detail."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))
    ends_so = bool(words) and words[-1].lower() in NOT_ATTRIBUTE_ENDINGS
    return ends_so or key(header) in NOT_ATTRIBUTES or "email" in key(header)
