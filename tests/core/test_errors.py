import pytest

import quarterturn as qt
from quarterturn.core.errors import quote
from quarterturn.extras import require


def test_our_errors_are_value_errors():
    assert issubclass(qt.QuarterturnError, ValueError)
    assert all(issubclass(error, qt.QuarterturnError) for error in (qt.OptionError, qt.NotationError, qt.IllegalMove))


@pytest.mark.parametrize(
    "value", ["\x1b[2J\n" * 99, 10**5000, [10**5000], list(range(10**5)), b"\x07" * 999], ids=lambda value: type(value)
)
def test_a_quoted_value_is_one_short_harmless_line(value):
    assert 0 < len(quote(value)) <= 64
    assert quote(value).isprintable()


def test_a_missing_extra_says_how_to_install_it():
    with pytest.raises(ModuleNotFoundError, match=r'no_such_module is not installed.*pip install "\.\[viewer\]"'):
        require("no_such_module", "viewer")
