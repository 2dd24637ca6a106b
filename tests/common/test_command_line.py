import os
import subprocess
import sys

import click
import pytest

from nanofin.cli.main import main


def leaves(group=main, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from leaves(command, (*path, name))
        else:
            yield (*path, name)


@pytest.mark.parametrize("path", list(leaves()), ids=" ".join)
def test_every_command_has_help_with_an_example(cli, path):
    assert f"  nanofin {' '.join(path)} " in cli(*path, "--help").stdout


def test_help_and_prediction_import_no_heavy_framework():
    code = (
        "import sys, nanofin; from nanofin.cli.main import main;"
        "main(['--help'], standalone_mode=False); assert 'numpy' not in sys.modules;"
        "nanofin.predict(nanofin.Cell(250, 95, 600, 325, 532, 2.41));"
        "assert not {'tensorflow', 'keras', 'kedro', 'mlflow'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_shell_completes_options():
    words = {"COMP_WORDS": "nanofin design --mat", "COMP_CWORD": "2"}
    environment = {**os.environ, **words, "_NANOFIN_COMPLETE": "bash_complete"}
    code = "from nanofin.cli.main import main; main(prog_name='nanofin')"
    assert b"--material" in subprocess.check_output([sys.executable, "-c", code], env=environment)


def test_a_narrow_console_encoding_does_not_stop_the_output():
    code = "from nanofin.cli.main import main; main()"
    command = [sys.executable, "-c", code, "material", "TiO2", "--wavelength", "532"]
    assert b"Siefke" in subprocess.check_output(
        command, env=os.environ | {"PYTHONIOENCODING": "cp437"}
    )
