"""The screens on which the web pages are tried, and what is done on them."""

PHONE = {"width": 390, "height": 800}
SCREENS = [
    {"width": 1280, "height": 720},
    {"width": 1024, "height": 768},
    PHONE,
    {"width": 800, "height": 390},
]


def is_uncovered(page, selector, by):
    """Whether all of its height is on the screen, and clear of another element."""
    own, other = (page.locator(each).bounding_box() for each in (selector, by))

    def overlaps(start, size):
        return (
            own[start] + 1 < other[start] + other[size]
            and other[start] + 1 < own[start] + own[size]
        )

    is_on_screen = own["y"] >= -1 and own["y"] + own["height"] <= page.viewport_size["height"] + 1
    return is_on_screen and not (overlaps("x", "width") and overlaps("y", "height"))


def saved(page, within, kind):
    """The name and the bytes of the file that a button saves."""
    with page.expect_download() as download:
        page.locator(within).locator(f"button:text-is('{kind}')").first.click()
    return download.value.suggested_filename, download.value.path().read_bytes()
