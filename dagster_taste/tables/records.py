"""Tables that every kind of study fills: what came in, and what became of it."""

from dagster_taste.tables.declaration import Column, Table, interval, number, text, whole

PANELIST = text(
    "panelist", "The panelist's code, as the files spell it, or its alias from lab.toml."
)
PRODUCT = text("product", "The product's name.")
ATTRIBUTE = text("attribute", "The attribute's name.")
PAIR = (
    text("product_a", "The product whose name sorts first."),
    text("product_b", "The other product."),
)
_SOURCE = (
    text("source_file", "The file this comes from, with the sheet for a workbook."),
    whole("source_row", "The row in that file, counted from 1 as a spreadsheet shows it."),
)
_EXCLUDED = text("excluded", "Why study.toml leaves this row out of fits; NULL if it is used.")

STUDIES = Table(
    "studies",
    "One row per study: what it is and whether its results are current.",
    (),
    text("kind", "The kind of study, as study.toml names it."),
    text("panel", "The panel whose history the study belongs to."),
    Column("date", "DATE", "The date of the tasting, from study.toml."),
    text("status", "What became of the latest files: published, blocked or failed."),
    Column("stale", "BOOLEAN", "True when the stored results come from earlier files."),
    text("message", "Why the study is blocked or failed, or that its rows have left their log."),
    Column("published_at", "TIMESTAMP", "When the stored results were published, in UTC."),
    text("source", "The entry of the inbox that it comes from."),
    whole("revision", "Its latest revision; NULL if it has had no results."),
    text("series", "For a part of a split source, its values other than the date."),
)

SCORES = Table(
    "scores",
    "One row per score of a study with scores. An empty cell has no row.",
    ("panelist", "session", "replicate", "position", "product", "attribute", "time"),
    PANELIST,
    text("session", "The sitting in which the score was given."),
    text("replicate", "Which repeat of the product this is."),
    whole("position", "The serving's place in the sitting's order."),
    PRODUCT,
    ATTRIBUTE,
    number("score", "The score as given."),
    *_SOURCE,
    _EXCLUDED,
    number("time", "The sample's age, in a shelf-life study."),
    text("segment", "The group of people that the panelist belongs to."),
    text("factors", "Where several columns name the product: each one's level, as JSON."),
)

SCORE_COLUMNS = (*SCORES.key[:-1], "score")
"""Those that `taste check --rows` prints."""

JUDGEMENTS = Table(
    "judgements",
    "One row per answer in a product trial, or per group of equal answers.",
    (),
    PANELIST,
    text("batch", "The batch from which the portions came."),
    text("pair", "The prepared pair of portions, within its batch."),
    text("product_a", "The product served first, or the only one."),
    text("product_b", "The product served second."),
    text("choice", "Preference: the product chosen; NULL for no preference."),
    text(
        "answer",
        "Same or different; A or not A; in or out; or what a sample was identified as.",
    ),
    Column("correct", "BOOLEAN", "Whether the answer was right, where one is."),
    whole("count", "How many answers the row stands for."),
    *_SOURCE,
    _EXCLUDED,
    text("session", "Identification, in/out and thresholds: the sitting."),
    number("concentration", "Thresholds: the concentration, in the file's unit."),
)

FINDINGS = Table(
    "findings",
    "One row per finding about a study's latest files or its analysis.",
    (),
    text("rule", "The rule that raised it."),
    text("severity", "error (blocks the study), warning or note."),
    text("message", "What was found, and what to do about it."),
    *_SOURCE,
)

PRODUCT_DIFFERENCES = Table(
    "product_differences",
    "One row per pair of products and attribute: do they differ?",
    ("attribute", "product_a", "product_b"),
    text("attribute", "The attribute's name; NULL in a trial."),
    *PAIR,
    text(
        "measure", "score_difference, share_difference, preference_share, p_different or d_prime."
    ),
    *interval(
        "estimate",
        "By measure: a − b, in score units or as a share; the share choosing a, or ranking it "
        "above b; the probability that the pair differs; or d′.",
    ),
    number(
        "probability",
        "By measure, the probability that: a exceeds b; the share exceeds one half; the "
        "pair differs; or d′ exceeds the margin.",
    ),
    text("verdict", "different, similar (within the margin) or inconclusive."),
    number("margin", "The smallest difference that matters, in the estimate's units."),
    Column(
        "survives",
        "BOOLEAN",
        "Whether the verdict stays when any one panelist is left out, by a classical "
        "approximation (exactly, where nothing is sampled). NULL without panelists.",
    ),
    text("depends_on", "The panelists without any one of whom the verdict would change."),
)

PREFERENCE_WORTHS = Table(
    "preference_worths",
    "One row per product in a preference trial, or per product and criterion in a ranking.",
    ("product", "attribute"),
    PRODUCT,
    *interval("worth", "On the logit scale; the products average 0, and rank 1 has the highest."),
    number("p_best", "The probability that this product is the most preferred."),
    text("attribute", "What was ranked; NULL in a preference trial."),
    detail=True,
)

FIT_DIAGNOSTICS = Table(
    "fit_diagnostics",
    "One row per Stan fit: how well the sampler did.",
    ("model",),
    text("model", "The model that was fitted."),
    number("max_rhat", "The largest rank-normalised R-hat over the gated quantities."),
    number("min_ess", "The smallest bulk effective sample size, of those that need 400."),
    whole("divergences", "Divergent transitions after warm-up."),
    whole("draws", "Draws kept, over all chains."),
    whole("attempts", "How many times the sampler ran. Each run goes on from the one before."),
    Column("converged", "BOOLEAN", "Whether the fit passed the convergence gate."),
    number("sampler_cpu_seconds", "CPU time of the sampler, over all attempts."),
    whole("seed", "The random seed."),
    text("cmdstan_version", "The version of CmdStan."),
    text("taste_version", "The version of dagster-taste."),
)

LIMITS = Table(
    "limits",
    "One row per limit or margin by which a study was judged, defaults included.",
    ("name", "attribute"),
    text("name", "A key under [limits], or margin."),
    text("attribute", "The attribute that a margin is for; else NULL."),
    number("value", "The value that was used."),
    detail=True,
)

PANELIST_CODES = Table(
    "panelist_codes",
    "One row per panelist whom lab.toml's aliases rename in a study's tables.",
    ("panelist",),
    text("panelist", "The name that the tables use."),
    text("code", "The code in the study's files."),
    detail=True,
)
