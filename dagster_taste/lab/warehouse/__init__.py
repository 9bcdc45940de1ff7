"""The results database. All use of DuckDB is here."""
