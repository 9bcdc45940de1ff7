import pytest

TRIANGLE, SAME_DIFFERENT = 'kind = "triangle"\n', 'kind = "same-different"\n'
PAIR = "product_a,product_b,"


@pytest.mark.parametrize(
    ("text", "toml"),
    [
        ("answer\nx,x,Same.\nx,y,DIFF\nx,y,s\n", ""),
        ("answer,correct\nx,x,same,1\nx,y,different,1\nx,y,same,0\n", ""),
        ("is_same\nx,x,yes\nx,y,F\nx,y,1\n", ""),
        ("Different?\nx,x,no\nx,y,1.0\nx,y,same\n", ""),
        ("Different?\nx,x,0\nx,y,1\nx,y,0\n", '[columns]\nanswer = "Different?"'),
        ("correct\nx,X,right\nx,y,right\nx,y,wrong\n", SAME_DIFFERENT),
        ("same,different\nx,x,1,0\nx,y,0,1\nx,y,1,0\n", ""),
    ],
)
def test_same_and_different_as_people_type_them(read, text, toml):
    study = read(PAIR + text, toml)
    assert (study.kind, study.blocked) == ("same-different", False)
    assert study.rows["answer"].to_list() == ["same", "different", "same"]


def test_same_different_tallies(read):
    rows = read(PAIR + "same,different\nx,x,8,2\nx,y,1,9\n").rows.select("answer", "count").rows()
    assert rows == [("same", 8), ("different", 2), ("same", 1), ("different", 9)]


def test_an_answer_column_of_products_is_a_preference(read):
    assert read(PAIR + "answer\nx,y,x\nx,y,same\n").rows["choice"].to_list() == ["x", None]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("judge,correct\n1,Right\n2,wrong\n3,T\n4,0\n", [(1, 1), (0, 1), (1, 1), (0, 1)]),
        ("correct\ncorrect\nwrong\ncorrect\n", [(1, 1), (0, 1), (1, 1)]),
        ("id,correct\n1,correct\n2,wrong\nid,correct\n3,correct\n", [(1, 1), (0, 1), (1, 1)]),
        ("correct,count\n1,12\n0,18\n", [(1, 12), (0, 18)]),
        ("correct,n\n1,12\n0,18\n", [(1, 12), (0, 18)]),
        ("correct,n\n12,30\n", [(1, 12), (0, 18)]),
        ("correct,total\n1,1\n0,0\n", [(1, 1)]),
        ("correct,wrong\n1,18\n", [(1, 1), (0, 18)]),
        ("day,correct,total\nMon,12,30\nTotal,12,30\n", [(1, 12), (0, 18)]),
        ("judge,correct,total\na,1,3\nb,0,3\n", [(1, 1), (0, 2), (0, 3)]),
    ],
)
def test_forced_choice_answers_and_tallies(read, text, expected):
    study = read(text, TRIANGLE)
    assert not study.blocked
    assert study.rows.select("correct", "count").rows() == expected


@pytest.mark.parametrize(
    ("toml", "pair"), [("", (None, None)), ('products = ["new", "old"]', ("new", "old"))]
)
def test_forced_choice_products(read, toml, pair):
    study = read("judge,correct\n1,1\n", TRIANGLE + toml)
    assert study.rows.select("product_a", "product_b").rows() == [pair]


@pytest.mark.parametrize(
    ("text", "toml"),
    [("judge,correct\n1,\n2,1\n", TRIANGLE), (PAIR + "answer\nx,y,\nx,y,different\n", "")],
)
def test_an_empty_answer_is_no_answer(read, text, toml):
    study = read(text, toml)
    assert study.rows["source_row"].to_list() == [3]
    assert [(f.rule, f.source_row) for f in study.findings] == [("no_answer", 2)]


def test_a_product_column_is_not_pooled_over(read):
    text = "judge,product,correct\n1,x,1\n1,y,0\n2,x,1\n2,y,1\n"
    assert [finding.rule for finding in read(text, TRIANGLE).findings] == ["ambiguous_column"]
    rows = read(text, TRIANGLE + '[columns]\nproduct_b = "product"').rows
    assert set(rows.select("product_a", "product_b").rows()) == {("Reference", p) for p in "xy"}


@pytest.mark.parametrize(
    ("text", "toml", "rule"),
    [
        (PAIR + "answer\nx,y,yes\nx,x,no\n", "", "ambiguous_answer"),
        (PAIR + "answer\nx,y,different\nx,x,maybe\n", "", "unknown_answer"),
        (PAIR + "correct\nx,y,1\n", "", "missing_kind"),
        ("judge,product,correct\n1,x,1\n", "", "missing_kind"),
        ("judge,correct\n1,1\n2,3\n", TRIANGLE, "unknown_answer"),
        ("judge,correct,n\na,1,3\nb,0,3\n", TRIANGLE, "ambiguous_answer"),
        ("correct,total\n1,12\n0,18\n", TRIANGLE, "ambiguous_answer"),
        ("correct,total\nyes,12\nno,18\n", TRIANGLE, "ambiguous_answer"),
        ("correct,total,count\n2,3,10\n", TRIANGLE, "ambiguous_answer"),
        ("correct,total\n31,30\n", TRIANGLE, "not_a_count"),
        ("correct,total\n", TRIANGLE, "no_data"),
    ],
)
def test_what_cannot_be_known_is_not_guessed(read, text, toml, rule):
    study = read(text, toml)
    assert study.blocked
    assert [finding.rule for finding in study.findings] == [rule]
