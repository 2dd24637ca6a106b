import csv

import pandas as pd
import pytest

from nanofin.common.output import write_table


def test_text_that_looks_like_a_formula_stays_text(tmp_path):
    notes = ["=1+1", "@x", "-2.5", "+a", "007", 'a,"b"', ""]
    write_table(pd.DataFrame({"=note": notes, "x": -1.5}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        text, numbers = zip(*csv.reader(file), strict=True)
    assert text == ("'=note", "'=1+1", "'@x", "-2.5", "'+a", "007", 'a,"b"', "")
    assert set(numbers[1:]) == {"-1.5"}


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_failure_between_chunks_leaves_the_old_file(tmp_path, name):
    def chunks():
        yield pd.DataFrame({"x": [1.0]})
        raise OSError("disk full")

    (tmp_path / name).write_text("earlier")
    with pytest.raises(OSError, match="disk full"):
        write_table(chunks(), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
