import pytest

from gateway.project import load_project
from shared.errors import SetupError
from shared.settings import load_settings
from shared.toml_file import read_toml


@pytest.mark.parametrize(("line", "named"), [('a =\xa0"x"', "no-break space"), ("a = “x”", "left double quotation")])
def test_a_sign_that_looks_like_a_plain_one_is_named(tmp_path, line, named):
    (tmp_path / "a.toml").write_text(f"# Señal\n{line}\n", encoding="utf-8")

    with pytest.raises(SetupError, match=f"line 2.*{named}"):
        read_toml(tmp_path / "a.toml")


@pytest.mark.parametrize("name", ["kleefleet.TOML", ".env.txt", "scope/scope.toml.txt", "Toolclad.toml"])
def test_an_optional_file_with_nearly_its_name_is_not_passed_over(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scope").mkdir()
    (tmp_path / name).touch()

    with pytest.raises(SetupError, match=f"{name}: would not be read"):
        load_project(load_settings())
