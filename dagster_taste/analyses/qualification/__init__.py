"""Who is qualified, in a profile with known answers."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.study import Results, Study
from dagster_taste.tables.declaration import declared_in
from . import headlines, tables
from .settings import KnownAnswerSettings


class Qualification(Analysis[KnownAnswerSettings]):
    settings = KnownAnswerSettings
    tables = declared_in(tables)
    verdicts = (headlines.QUALIFICATION,)

    def run(self, study: Study[KnownAnswerSettings], earlier: Tables) -> Results:
        from .verdicts import analyse

        return analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return headlines.headlines(tables)

    def report(self, published: Published[KnownAnswerSettings]) -> Report:
        from .report import report

        return report(published)
