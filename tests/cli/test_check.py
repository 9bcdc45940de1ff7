from pathlib import Path

from click.testing import CliRunner

from dagster_taste.cli.check import check

CASES = Path(__file__).parents[1] / "cases"


def run(case, *options):
    return CliRunner().invoke(check, [str(CASES / case), *options])


def test_shows_how_columns_were_taken_and_the_design():
    result = run("same/extra-columns.csv")
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert result.exit_code == 0
    assert {
        "Panelist panelist a usual name",
        "Sweet attribute it holds numbers",
        "scores 144",
    } <= set(lines)
    assert any(line.startswith("Age left out") for line in lines)


def test_rows_are_sorted_csv_and_findings_go_to_standard_error():
    result = run("same/file-dropped-twice", "--rows")
    assert result.stdout == run("clean.csv", "--rows").stdout
    assert result.stdout.splitlines()[:2] == [
        "panelist,session,replicate,position,product,attribute,score",
        "001,1,1,1,Crème,Bitter,5.2",
    ]
    assert "counts once" in result.stderr


def test_exit_status():
    blocked = run("blocked/off-the-scale")
    assert blocked.exit_code == 1
    assert "scores.csv, row 9, column Sweet holds 77" in blocked.stdout
    assert run("blocked/misspelt-setting", "--rows").exit_code == 1
    assert run("absent").exit_code == 2


def test_a_trial_shows_how_its_answers_were_understood(tmp_path):
    (tmp_path / "s.csv").write_text("correct,total\n12,30\n")
    (tmp_path / "study.toml").write_text('kind = "triangle"')
    assert "30  wrong: 18 and right: 12" in run(tmp_path).stdout
    assert run(tmp_path, "--rows").stdout.splitlines() == [
        "panelist,batch,product_a,product_b,correct,count",
        ",,,,false,18",
        ",,,,true,12",
    ]
