from dagster_taste.report.cells import number
from dagster_taste.report.page import Listing, Report, Section


def report(published):
    rows = [[product, number(mean)] for product, mean in published.tables["fizz"].rows()]
    return Report([Section("Drinks", [Listing("", "", ["Drink", "Bubbles"], rows)])], "Means.")
