import pytest

PRODUCTS = 'products = ["new", "old"]'


def choices(read, pairs, toml=""):
    return read("product_a,product_b,choice\n" + pairs, toml).rows["choice"].to_list()


def test_answers_as_people_type_them(read):
    said = ["OLD ", "first", "B", "2", "No preference", "", "yes", "F", "tea"]
    meant = ["old", "old", "new", "new", None, None, "new", "old", "tea"]
    assert choices(read, "".join(f"old,new,{word}\n" for word in said), PRODUCTS) == meant


def test_a_products_name_wins(read):
    assert choices(read, "B,A,A\n2,1,1\nnone,A,none\nB,1,A\n") == ["A", "1", "none", "A"]


def test_one_is_yes_beside_zero_and_a_position_beside_two(read):
    assert choices(read, "old,new,1\nold,new,0\n", PRODUCTS) == ["new", "old"]
    assert choices(read, "old,new,1\nold,new,2\n", PRODUCTS) == ["old", "new"]


def test_products_come_from_the_choices(read):
    study = read("Taster,Preferred\n1,tea\n2,coffee\n3,\n4,Tea\n5,tea\n")
    assert study.kind == "preference"
    assert study.rows["choice"].to_list() == ["tea", "coffee", None, "tea", "tea"]
    assert study.rows.select("product_a", "product_b", "count").unique().rows() == [
        ("coffee", "tea", 1)
    ]


def test_counts(read):
    study = read(
        "product_a,product_b,choice,count\nx,y,x,19\nx,y,y,0\nx,y,no preference,3\nTotal,,,22\n"
    )
    assert not study.blocked
    assert study.rows.select("choice", "count").rows() == [("x", 19), (None, 3)]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Taster,Choice\n1,yes\n2,no\n", "missing_products"),
        ("Taster,Choice\n1,x\n2,y\n3,z\n", "missing_products"),
        ("product_a,product_b,choice,count\nx,y,x,1.000\n", "not_a_count"),
        ("product_a,product_b,choice\n", "no_data"),
        ("Taster,Correct\n1,yes\n", "missing_kind"),
        ("product_a,product_b,choice\nC,A,A\nC,A,B\n", "ambiguous_answer"),
        ("product_a,product_b,choice\n3,1,1\n3,1,2\n", "ambiguous_answer"),
    ],
)
def test_what_cannot_be_known_is_not_guessed(read, text, rule):
    study = read(text)
    assert study.blocked
    assert [finding.rule for finding in study.findings] == [rule]
