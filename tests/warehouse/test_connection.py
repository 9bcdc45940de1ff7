import subprocess
import sys


def test_a_forked_child_exits_cleanly_after_its_parent_used_a_database(tmp_path):
    script = """
import os, pathlib, sys
from dagster_taste.lab.warehouse.connection import connect
with connect(pathlib.Path(sys.argv[1]), write=True) as connection:
    connection.execute("create table t as select 1")
if child := os.fork():
    sys.exit(os.waitpid(child, 0)[1] != 0)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.duckdb"], check=True)
