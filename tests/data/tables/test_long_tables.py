"""What only a long table meets: being read in pieces, and staying in Arrow's memory."""

import numpy as np
import pandas as pd
import pytest

from reportgen.data.tables import Roles, read_tables, regular_lines, tidy_frame
from reportgen.spec.read_options import ReadSpec


@pytest.mark.parametrize("note", ["plain", 'say "a, b"', "two\nlines", 'a\n"b"\n\nc'])
def test_a_csv_in_pieces_has_the_rows_of_the_whole(tmp_path, monkeypatch, note):
    monkeypatch.setattr(regular_lines, "_BYTES_PER_BLOCK", 64)
    monkeypatch.setattr(regular_lines.pa, "cpu_count", lambda: 1)
    for at in range(20, 45):  # One of these lies where the first piece would end.
        table = pd.DataFrame({"x": np.arange(100) + 0.5, "note": "none"})
        table.loc[at, "note"] = note
        table.to_csv(tmp_path / "data.csv", index=False)
        (read,) = read_tables([tmp_path / "data.csv"], ReadSpec.model_validate({}), Roles())
        assert read.to_dict("list") == table.to_dict("list")


def test_a_long_array_that_the_user_changes_later_stays_as_it_was():
    values = np.zeros(200_000)
    frame = tidy_frame(pd.DataFrame({"p": values}, copy=False), Roles(), "X").frame
    values[:] = 1
    assert frame.p.sum() == 0
