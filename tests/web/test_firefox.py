"""The main tests of the viewer, again in Firefox."""

import pytest

import treeviz as tv
from tests.web.browsing import Viewer
from tests.web.firefox import firefox
from tests.web.test_controls import (  # noqa: F401
    test_a_click_reads_a_card_and_its_sign_folds_it,
    test_a_linked_leaf_is_the_topmost_thing_at_its_place,
    test_a_phone_has_legible_text_and_room_for_the_tree,
    test_a_saved_picture_keeps_the_marked_path,
    test_back_takes_the_selection_with_the_address,
    test_clearing_a_search_restores_the_folds,
    test_keys_work_at_once_and_escape_closes_the_panel,
    test_only_the_picked_row_is_named_and_marked,
    test_the_table_of_rates_folds_and_its_rows_have_the_datas_figures,
)
from tests.web.test_geometry import (  # noqa: F401
    test_the_dark_button_gives_pythons_dark_picture_with_charts_and_a_row,
)
from tests.web.test_viewer import (  # noqa: F401
    test_the_keys_of_an_aria_tree,
    test_the_png_is_the_whole_picture_at_twice_the_size,
)


@pytest.fixture(scope="module")
def page(program, tmp_path_factory):
    with firefox(program("firefox-esr"), tmp_path_factory.mktemp("firefox")) as page:
        yield page


@pytest.fixture
def visit(page, tmp_path):
    """Any console message or script error fails the test."""

    def visit(picture, hash="", size=(1280, 800)):
        picture.save(path := tmp_path / "page.html")
        page.goto(path.as_uri() + hash, size)
        return Viewer(page).settled()

    yield visit
    assert not page.take("log.entryAdded")


def test_a_drag_pans_and_is_no_click(visit, iris):
    viewer = visit(tv.draw(iris[0]))
    (x, y, scale), box = viewer.camera(), viewer.node(0).locator(".body").bounding_box()
    left, top = round(box["x"]) + 20, round(box["y"]) + 10
    viewer.page.drag((left, top), (left + 30, top + 10), (left + 70, top + 30))
    assert (viewer.camera(), viewer.selected()) == (pytest.approx([x + 70, y + 30, scale]), [])
