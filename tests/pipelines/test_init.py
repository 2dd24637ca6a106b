import tomllib

from nanofin.cli.commands.init import PACKED


def test_init_copies_the_projects_own_configuration_and_table(cli, root, tmp_path):
    assert cli("init", tmp_path / "new project").exit_code == 0
    for name in ("conf/base/catalog_forward.yml", "data/01_raw/solver/responses.parquet"):
        assert (tmp_path / "new project" / name).read_bytes() == (root / name).read_bytes()


def test_init_replaces_nothing(cli, tmp_path):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/logging.yml").write_text("mine")
    result = cli("init", tmp_path)
    assert result.exit_code == 1
    assert "logging.yml already exists" in result.stderr
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_the_wheel_packs_what_init_copies(root):
    tool = tomllib.loads((root / "pyproject.toml").read_text())["tool"]
    packed = tool["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert packed == {name: f"nanofin/project/{name}" for name in PACKED}
