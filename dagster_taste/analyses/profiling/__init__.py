"""A profile's model: who scores well, what to train, and which products differ."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.analyses.panelists import PANELISTS
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.report.scored import SCORE_DIFFERENCE
from dagster_taste.study import Results, Study
from dagster_taste.tables.declaration import declared_in
from . import headlines, tables
from .settings import ProfileSettings


class Profiling(Analysis[ProfileSettings]):
    settings = ProfileSettings
    tables = declared_in(tables)
    measures = (SCORE_DIFFERENCE,)
    verdicts = (PANELISTS,)

    def run(self, study: Study[ProfileSettings], earlier: Tables) -> Results:
        from .model import analyse

        return analyse(study, earlier)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return headlines.headlines(tables)

    def report(self, published: Published[ProfileSettings]) -> Report:
        from .report import report

        return report(published)
