"""A forced-choice trial: whether people can tell two products apart, and how well."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.study import Results, Study
from dagster_taste.tables.declaration import declared_in
from . import headlines, tables
from .settings import ForcedChoiceSettings


class ForcedChoice(Analysis[ForcedChoiceSettings]):
    settings = ForcedChoiceSettings
    tables = declared_in(tables)
    measures = (headlines.MEASURE,)

    def run(self, study: Study[ForcedChoiceSettings], earlier: Tables) -> Results:
        from .model import analyse

        return analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return headlines.headlines(tables)

    def report(self, published: Published[ForcedChoiceSettings]) -> Report:
        from .report import report

        return report(published)


class ANotA(ForcedChoice):
    def run(self, study: Study[ForcedChoiceSettings], earlier: Tables) -> Results:
        from .model.a_not_a import analyse

        return analyse(study)

    def report(self, published: Published[ForcedChoiceSettings]) -> Report:
        from .model.a_not_a import METHOD
        from .report import report

        return report(published, METHOD)
