"""A ranking: the products' order, and whether people agree on it."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.analyses.identification import Identification
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.study import Results, Study
from dagster_taste.tables.declaration import declared_in
from dagster_taste.tables.records import PREFERENCE_WORTHS as PREFERENCE_WORTHS
from . import headlines, known_order, tables
from .settings import RankingSettings


class PlackettLuce(Analysis[RankingSettings]):
    settings = RankingSettings
    tables = ()
    measures = (headlines.MEASURE,)

    def run(self, study: Study[RankingSettings], earlier: Tables) -> Results:
        from .model import analyse

        return analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return headlines.headlines(tables)

    def report(self, published: Published[RankingSettings]) -> Report:
        from .report import report

        return report(published)


class RankTests(Analysis[RankingSettings]):
    settings = RankingSettings
    tables = declared_in(tables)

    def run(self, study: Study[RankingSettings], earlier: Tables) -> Results:
        from .model import rank_tests

        return rank_tests(study)

    def report(self, published: Published[RankingSettings]) -> Report:
        from .report import agreement_report

        return agreement_report(published.tables)


class KnownOrder(Analysis[RankingSettings]):
    settings = RankingSettings
    tables, verdicts = Identification.tables, Identification.verdicts

    def applies(self, study: Study[RankingSettings]) -> bool:
        return bool(study.settings.order)

    def run(self, study: Study[RankingSettings], earlier: Tables) -> Results:
        return known_order.analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return Identification().headlines(tables)

    def report(self, published: Published[RankingSettings]) -> Report:
        from dagster_taste.analyses.identification.report import report

        return report(published, known_order.METHOD)
