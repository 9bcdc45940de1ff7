"""Each panelist's hit and false-alarm rates over a panel's studies: decline, and improvement."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import polars as pl

from dagster_taste.stats.rates import p_higher

_PAST_STUDIES = 3
_SMALLEST_CHANGE = 0.15
_SURE_OF_DECLINE, _SURE_OF_PROGRESS = 0.99, 0.975
# Each rate's counts, whether more is better, and its words.
_RATES = {
    "study_hit_rate": (
        "hits",
        "spikes",
        True,
        "Gets {now:.0%} of the known answers right, {way} from {before:.0%}.",
    ),
    "study_false_alarm_rate": (
        "false_alarms",
        "controls",
        False,
        "Finds a defect in {now:.0%} of the controls, {way} from {before:.0%}.",
    ),
}


def known_answer_history(counts: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """From one panel's `panelist_qualification`, with study and date, in order of date.

    A study with an alert does not join the past, so the alert stands until the person recovers.
    """
    past: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    totals = pl.sum("spikes", "hits", "controls", "false_alarms")
    for row in (
        counts.group_by("study", "date", "panelist", maintain_order=True).agg(totals).to_dicts()
    ):
        alerts, progress, shown = [], [], {}
        for name, (count, total, more_is_better, words) in _RATES.items():
            if not row[total]:
                continue
            own, now = past[row["panelist"], name], (row[count], row[total])
            shown[name] = rate = now[0] / now[1]
            if own:
                before = sum(k for k, _ in own), sum(n for _, n in own)
                gap, rose = rate - before[0] / before[1], p_higher(now, before)
                sentence = words.format(
                    now=rate, before=rate - gap, way="up" if gap > 0 else "down"
                )
                sure = (rose if gap > 0 else 1 - rose) * (abs(gap) >= _SMALLEST_CHANGE)
                if (gap > 0) != more_is_better and sure > _SURE_OF_DECLINE:
                    alerts.append(sentence)
                    continue
                if (gap > 0) == more_is_better and sure > _SURE_OF_PROGRESS:
                    progress.append(sentence)
                    own.clear()
            own[:] = [*own, now][-_PAST_STUDIES:]
        yield (
            {key: row[key] for key in ("study", "date", "panelist")}
            | shown
            | {
                "alert": " ".join(alerts) or None,
                "progress": " ".join(progress) or None,
            }
        )
