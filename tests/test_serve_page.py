"""The service's page, in a real browser."""

import pytest
from browser import browser, tab  # noqa: F401
from serving import CODES, serving

from hf_cner.inference.service.workers import SAMPLE_NOTE

# ruff: noqa: F811 (the fixtures are imported)
KEY = "open-sesame"


@pytest.fixture(scope="module")
def service():
    with serving(*CODES, "--max-body", 5000, key=KEY) as running:
        yield running


@pytest.fixture
def page(tab, service):
    tab.goto(service.url)
    tab.fill("#key", KEY)
    return tab


def row_of(page, name):
    return page.locator("tbody tr", has=page.locator(f"b:text-is('{name}')"))


def test_the_sample_shows_nested_spans_beside_values_doses_and_codes_in_both_languages(page):
    page.click("#sample")
    assert page.text_content("div.text") == SAMPLE_NOTE
    assert page.locator("mark[title^='疾病和诊断'] > mark[title='解剖部位：肺']").count() == 1
    expected = {
        "肌酐": "76μmol/L",
        "二甲双胍": "0.5g",
        "2型糖尿病": "E11",
        "高血压": "否定",
        "青霉素": "过敏",
        "黑便": "1周",
    }
    for name, words in expected.items():
        assert words in row_of(page, name).inner_text()
    row_of(page, "肌酐").hover()
    assert page.locator("mark.pointed").all_inner_texts() == ["肌酐"]

    page.click("#language")
    assert "absent" in row_of(page, "高血压").inner_text() and "否定" not in page.inner_text("main")
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate(
        "[document.documentElement, ...document.querySelectorAll('section')].every(e => e.scrollWidth <= e.clientWidth)"
    )
    page.reload()
    assert page.inner_text("#find") == "Find" and page.input_value("#note") == page.input_value("#key") == ""


def test_a_pasted_note_stays_text(page):
    text = '𬌗</div><img src=x onerror="alert(1)"><script>alert(2)</script>{{ 7 * 7 }}&amp;\n无恶心'
    page.fill("#note", text)
    assert page.text_content("div.text") == text
    assert page.locator("main :is(img, script)").count() == 0
    assert page.inner_text("div.text mark.absent") == "恶心"
    page.click("#clear")
    assert page.inner_html("main") == ""


def test_a_refusal_is_explained_and_leaves_no_findings_of_the_note_before(page):
    page.fill("#note", "发热")
    row_of(page, "发热").wait_for()
    for key, text, words in [("wrong", "咳嗽", "访问密钥"), (KEY, "咳嗽" * 1000, "太长")]:
        page.fill("#key", key)
        page.fill("#note", text)
        page.click("#find")
        page.wait_for_selector(f"#problem:has-text('{words}')")
        assert page.inner_html("main") == ""


def test_an_answer_that_comes_late_is_dropped(page):
    held = []
    page.route("**/page/findings", lambda route: route.continue_() if held else held.append(route))
    for text in ("发热", "咳嗽"):
        page.fill("#note", text)
        page.click("#find")
    row_of(page, "咳嗽").wait_for()
    with page.expect_event("requestfinished"):
        held[0].continue_()
    page.wait_for_timeout(100)
    assert page.text_content("div.text") == "咳嗽"
