"""Who is qualified, where people name what each sample is."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.analyses.panelists import PANELISTS, panel_headlines
from dagster_taste.analyses.qualification import Qualification
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.study import Results, Study
from .settings import IdentificationSettings


class Identification(Analysis[IdentificationSettings]):
    settings = IdentificationSettings
    tables, verdicts = Qualification.tables, (*Qualification.verdicts, PANELISTS)

    def run(self, study: Study[IdentificationSettings], earlier: Tables) -> Results:
        from .model import analyse

        return analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return [*Qualification().headlines(tables), *panel_headlines(tables, known_answers=True)]

    def report(self, published: Published[IdentificationSettings]) -> Report:
        from .report import report

        return report(published)
