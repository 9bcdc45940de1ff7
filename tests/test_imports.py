import sys

from dagster_taste.imports import deferred


def test_a_deferred_module_is_imported_on_first_use(tmp_path, monkeypatch):
    (tmp_path / "heavy_module.py").write_text("answer = 42")
    monkeypatch.syspath_prepend(tmp_path)
    with deferred("heavy_module", "sys"):
        import heavy_module
    assert "heavy_module" not in sys.modules
    assert heavy_module.answer == 42
    assert sys.modules.pop("heavy_module").__file__.endswith("heavy_module.py")
    assert sys.modules["sys"] is sys
