"""Which lots pass, where people score how far each is from a reference."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.analyses.lots import Lots
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.report.scored import SCORE_DIFFERENCE
from dagster_taste.study import Results, Study
from .settings import DifferenceSettings


class DifferenceFromControl(Analysis[DifferenceSettings]):
    settings = DifferenceSettings
    tables, verdicts = Lots.tables, Lots.verdicts
    measures = (SCORE_DIFFERENCE,)

    def run(self, study: Study[DifferenceSettings], earlier: Tables) -> Results:
        from .model import analyse

        return analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return Lots().headlines(tables)

    def report(self, published: Published[DifferenceSettings]) -> Report:
        from .report import report

        return report(published)
