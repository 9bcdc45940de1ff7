"""Which lots pass, where people vote each in or out."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.analyses.lots import Lots
from dagster_taste.analyses.lots.tables import LOT_DECISIONS
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.study import Results, Study
from .settings import InOutSettings
from .tables import IN_OUT_VOTES


class InOut(Analysis[InOutSettings]):
    settings = InOutSettings
    tables, verdicts = (LOT_DECISIONS, IN_OUT_VOTES), Lots.verdicts

    def run(self, study: Study[InOutSettings], earlier: Tables) -> Results:
        from .decisions import analyse

        return analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return Lots().headlines(tables)

    def report(self, published: Published[InOutSettings]) -> Report:
        from .report import report

        return report(published)
