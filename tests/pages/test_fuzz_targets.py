"""The fuzzer's checks, on seeded input: they hold without atheris, and keep what it finds."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz import TARGETS


@pytest.mark.parametrize("target", TARGETS)
@given(text=st.text(max_size=80) | st.text("aZé3数-+#>[]()`*:=.\n \"'{}&!|\\", max_size=80))
def test_the_check_holds(target, text):
    TARGETS[target](text)
