"""Whether a product changed from one session of a profile to another."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.analyses.qualification.settings import KnownAnswerSettings
from dagster_taste.analyses.qualification.training import is_training
from dagster_taste.report.page import Headline, Tables
from dagster_taste.study import Results, Study
from dagster_taste.tables.declaration import declared_in
from . import headlines, tables


class SessionChanges(Analysis[KnownAnswerSettings]):
    settings = KnownAnswerSettings
    tables = declared_in(tables)

    def applies(self, study: Study[KnownAnswerSettings]) -> bool:
        return not is_training(study)

    def run(self, study: Study[KnownAnswerSettings], earlier: Tables) -> Results:
        from .statistics import analyse

        return analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return headlines.headlines(tables)
