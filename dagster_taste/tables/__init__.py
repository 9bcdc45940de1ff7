"""Every published table's columns, key and description."""

from dagster_taste.tables import classical, history, profile, records, trials
from dagster_taste.tables.declaration import Table

TABLES: dict[str, Table] = {
    table.name: table
    for module in (records, profile, classical, trials, history)
    for table in vars(module).values()
    if isinstance(table, Table)
}
