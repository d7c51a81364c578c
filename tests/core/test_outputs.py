import errno

import pytest

from pointsure.core.errors import OutputError
from pointsure.core.outputs import Outputs, writing


def test_of_two_runs_with_one_output_the_second_is_refused(tmp_path):
    with Outputs() as first:
        draft = first.add(tmp_path / "o.laz")
        draft.write_text("first")
        with (
            pytest.raises(OutputError, match=r"Another run is writing .*o\.laz"),
            Outputs() as second,
        ):
            second.add(tmp_path / "other.laz")
            second.add(tmp_path / "o.laz")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("o.laz", "first")]


def test_a_failed_write_names_its_own_file_and_the_reason(tmp_path):
    wanted = r"page\.html cannot be written: No space"
    with pytest.raises(OutputError, match=wanted) as caught, Outputs() as outputs:
        outputs.add(tmp_path / "o.laz")
        with writing(outputs.add(tmp_path / "page.html")):
            raise OSError(errno.ENOSPC, "No space left on device")
    assert "o.laz" not in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_a_draft_within_a_draft_is_named_as_the_user_named_it(tmp_path):
    wanted = r"model\.zip cannot be written"
    with pytest.raises(OutputError, match=wanted), Outputs() as outer, Outputs() as inner:
        inner.add(outer.add(tmp_path / "model.zip"))
        raise OSError(errno.ENOSPC, "No space left on device")
