import treeviz as tv
from tests.builder.tables import held_out_melons


def test_a_lesson_steps_through_the_growth_offline(visit, audit):
    train, held = held_out_melons()
    model = tv.TreeClassifier("id3", textbook=True).fit(*train).prune(*held)
    page = visit(model.lesson(*train), wait=False).page
    slide, seen = page.locator("section:visible"), []
    assert "？" in slide.text_content() and not audit(page)
    for _ in range(7):
        seen.append(slide.locator("h1").inner_text().removeprefix("按“")[:2])
        page.keyboard.press("ArrowRight")
    assert seen == ["脐部", "色泽", "根蒂", "色泽", "纹理", "生成", "剪枝"]
    assert page.get_by_text("下一步").is_disabled()
    page.get_by_text("上一步").click()
    assert page.locator("output").inner_text() == "6 / 7"
