"""The classical statistics that panel leaders know: ANOVA and the Mixed Assessor Model."""

from dagster_taste.analyses.ages import with_ages
from dagster_taste.analyses.contract import Analysis
from dagster_taste.report.page import Published, Report, Tables
from dagster_taste.settings import StudySettings
from dagster_taste.study import Results, Study
from dagster_taste.tables.declaration import declared_in
from . import tables


class Classical(Analysis[StudySettings]):
    settings = StudySettings
    tables = declared_in(tables)

    def run(self, study: Study[StudySettings], earlier: Tables) -> Results:
        from .statistics import classical_statistics

        return classical_statistics(with_ages(study.included, study.settings))

    def report(self, published: Published[StudySettings]) -> Report:
        from .report import report

        return report(published)
