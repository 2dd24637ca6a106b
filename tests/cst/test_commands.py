import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from kedro.io import DataCatalog, MemoryDataset
from kedro.runner import SequentialRunner

import nanofin
from nanofin.cells.tables import t_cross_of
from nanofin.cst.macro import floquet_modes
from nanofin.cst.settings import Settings, parse_settings
from nanofin.datasets.cst import CstFolderDataset
from nanofin.pipelines.ingest import create_pipeline

from . import made_up

CELLS = (
    "length_nm,width_nm,height_nm,period_nm,wavelength_nm,n,k,substrate_n,note\n"
    '236,91,600,350,532,2.4,0.01,1.5,""" : Shell ""calc"\n'
    "200,100.5,500,400,633,2.3,0,1.46,\n"
)


def test_the_options_that_the_audit_prints_make_the_command_succeed(write, cli, tmp_path):
    runs = made_up.ports_moved(made_up.circular(made_up.sweep(4)), lambda run: -80)
    folder, out = write("a.txt", made_up.hash_text(runs)).parent, tmp_path / "exports/out.csv"
    command = ("cst", "read", folder, "--n", 2.4, "--k", 0, "-o", out, "--json")
    refused = cli(*command)
    assert (refused.exit_code, out.exists()) == (1, False)
    assert json.loads(refused.stdout)["audit"][0]["outcome"] == "mistake"
    options = re.search("The right settings: (.*)", refused.stderr)[1].split()
    for _ in range(2):  # the second time, its own output lies among the exports
        assert json.loads(cli(*command, *options).stdout)["runs"] == {"used": 12}
    assert len(nanofin.read_responses(out)) == 4
    assert len(pd.read_csv(out.with_suffix(".runs.csv"))) == 12


def test_a_file_among_the_exports_is_never_overwritten(write, cli):
    table = write("sweep.csv", "L,W,H,P,wavelength,amp_0,phase_0\n210,80,600,350,532,0.9,20\n")
    result = cli("cst", "read", table.parent, "--n", 2.4, "--audit", "off", "-o", table)
    assert result.exit_code == 1 and "also the input" in result.stderr


def test_without_an_output_the_curves_are_listed(write, cli):
    result = cli("cst", "read", write("a.txt", made_up.hash_text(made_up.sweep(1))))
    assert "12 curves" in result.stdout and "L, W, H, P, rot" in result.stdout


@pytest.fixture
def macro(write, cli, tmp_path):
    assert cli("cst", "macro", write("cells.csv", CELLS), "-o", tmp_path / "a.bas").exit_code == 0
    return (tmp_path / "a.bas").read_text()


@pytest.mark.parametrize("sign", [1, -1])
def test_what_the_macro_would_export_is_read_with_no_settings(macro, write, cli, tmp_path, sign):
    names = re.search('CellNames = "(.*)"', macro)[1].split(";")
    mark = re.search(r'Print #channel, "(\w+)=1"', macro)[1]
    for cell, values in re.findall('RunCell "(.*)", "(.*)"', macro):
        for turn, rotation in re.findall('RunRotation cellName & "(.*)", cell, "(.*)"', macro):
            numbers = [*map(float, values.split(";")), float(rotation)]
            s = nanofin.jones(nanofin.Cell(*numbers[:8]), numbers[-1]).conj()[None, ::-1, ::-1]
            thz = np.array([made_up.LIGHT_NM_THZ / numbers[4]])
            run = made_up.Run({}, thz, s * [[1, sign], [sign, 1]])
            write(f"{cell}{turn}.s4p", made_up.touchstone_text(run))
            listed = dict(zip(names, numbers, strict=True)) | {mark: 1}
            write(f"{cell}{turn}-parameter.txt", made_up.parameter_text(listed, "\n"))
    assert cli("cst", "read", tmp_path / "exports", "-o", tmp_path / "out.csv").exit_code == 0
    solved = nanofin.simulate(nanofin.read_cells(tmp_path / "exports/cells.csv"))
    read = nanofin.read_responses(tmp_path / "out.csv")
    pd.testing.assert_frame_equal(read.iloc[:, :8], solved.iloc[:, :8])
    np.testing.assert_allclose(t_cross_of(read), t_cross_of(solved), atol=1e-5)


def test_the_macro_is_well_formed_and_holds_none_of_the_user_s_text(macro):
    assert "Shell" not in macro and "has not been run in CST" in macro
    code = [line for line in macro.splitlines() if not line.lstrip().startswith("'")]
    assert all(line.count('"') % 2 == 0 for line in code)
    history = "\n".join(re.findall('block & "(.*)" & vbLf', macro)).replace('""', '"')
    for text in (history, "\n".join(line for line in code if "vbLf" not in line)):
        for word in ("With", "Sub", "Function"):
            assert len(re.findall(rf"^\s*{word} ", text, re.M)) == text.count(f"End {word}")
    stored = set(re.search('CellNames = "(.*)"', macro)[1].split(";"))
    assert set(re.findall(r"\b(?!nanofin)[a-z]+_[a-z]+\b", history)) == stored


def test_a_port_keeps_every_order_that_reaches_it():
    cell = np.array([0, 0, 0, 400, 532])
    assert [floquet_modes(cell, index) for index in (1.0, 1.46, 1.9)] == [2, 10, 18]


def run_pipeline(folder, **settings):
    exports = CstFolderDataset(filepath=str(folder))
    catalog = DataCatalog(
        {"cst_exports": exports, "params:cst": MemoryDataset(parse_settings(settings))}
    )
    SequentialRunner().run(create_pipeline(), catalog)
    return catalog.load("cst_responses")


def test_the_pipeline_gives_a_table_of_one_shape_with_or_without_exports(write, tmp_path):
    empty = run_pipeline(tmp_path / "absent")
    folder = write("a.txt", made_up.hash_text(made_up.sweep(2, n=2.45))).parent
    table = run_pipeline(folder, material="tio2")
    assert (len(empty), len(table)) == (0, 2)
    assert empty.dtypes.equals(table.dtypes)
    assert table["material"].tolist() == ["TiO2"] * 2


def test_the_configuration_lists_every_setting_at_its_default(root):
    listed = yaml.safe_load((root / "conf/base/parameters_ingest.yml").read_text())["cst"]
    assert set(listed) == set(Settings.model_fields)
    assert parse_settings(listed | {"parameters": {}}) == Settings()
