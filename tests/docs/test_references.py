"""The references say what the code does."""

import pytest

from tests.docs.references import MARKED, PAGES, rewritten


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_reference_is_up_to_date(page, store):
    assert MARKED.search(page.read_text())
    assert page.read_text() == rewritten(page, store), "Run `make docs`."
