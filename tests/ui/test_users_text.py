import re
import zipfile
from dataclasses import replace

import pandas as pd
from playwright.sync_api import expect

import gnnrai
from gnnrai.ui.navigation import ICONS

MARKUP = '</script><img src=x onerror="window.ran=1"><b>*b*</b> $x$ :smile: [a](b) www.a.test a -> b'


def shown(page):
    assert page.evaluate("window.ran") is None
    # The address of our own link to a gene holds that gene's name.
    foreign_links = "a[href*='a.test']:not([href^='gene?']), a[href=b]"
    assert page.locator(f"img[src=x], .katex, {foreign_links}").count() == 0
    return page.locator("body").inner_text().replace("\u2060", "")


def test_markup_and_formulas_stay_text_on_every_page_and_in_every_export(tiny, dashboard, serve, tmp_path):
    cohort, choices = tiny
    values, design = cohort.layers["mrna"], cohort.design
    genes, case = {gene: f"={place}{MARKUP}" for place, gene in enumerate(values)}, MARKUP
    marked = replace(
        cohort,
        name="<b>*c*</b>",
        layers={"mrna": values.rename(columns=genes, index="@{}".format)},
        samples=cohort.samples.replace({design.label: {design.classes[1]: case}}).rename(index="@{}".format),
        design=design.model_copy(update={"classes": (design.classes[0], case)}),
    )
    sets = {f"{name}{MARKUP}": [genes[gene] for gene in own] for name, own in choices["gene_sets"].sets.items()}
    priors = {"gene_sets": gnnrai.GeneSets("$s$", sets), "network": "correlation"}
    gnnrai.train(marked, "../<i>_r_</i>", workers=1, **choices | priors)

    dashboard.open(serve())
    assert f"tells {MARKUP} from" in shown(dashboard.page)
    for title in ICONS:
        dashboard.visit(title)
        shown(dashboard.page)
    dashboard.see("Share it as patient data")
    with dashboard.page.expect_download() as download:
        dashboard.page.get_by_role("button", name="Download the zip").click()
    assert download.value.suggested_filename == "i-_r_-i.zip"
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "zip")
    for path in (tmp_path / "zip").rglob("*.csv"):
        cells = pd.read_csv(path, header=None, dtype=str).stack()
        assert not cells.str.startswith(("=", "@")).any(), path
    report = dashboard.download("Download the report").rename(tmp_path / "report.html")

    dashboard.visit("Biomarkers")
    dashboard.page.get_by_test_id("stDataFrame").first.hover()
    expect(dashboard.page.get_by_role("button", name="Search", exact=True)).to_be_visible()
    expect(dashboard.page.get_by_role("button", name="Download as CSV")).to_have_count(0, timeout=1)
    dashboard.visit("Interactions")
    canvas = dashboard.page.frame_locator("iframe").locator("canvas")
    place = canvas.evaluate("() => network.canvasToDOM(network.getPosition(graph.nodes[0].id))")
    canvas.hover(position=place)
    expect(dashboard.page.frame_locator("iframe").locator(".vis-tooltip")).to_contain_text(MARKUP)

    dashboard.page.context.set_offline(True)
    dashboard.page.goto(report.as_uri())
    # A long label is wrapped at its spaces.
    wrapped = re.compile(" ?".join(map(re.escape, MARKUP.split())))
    expect(dashboard.page.locator("#top_biomarkers .ytick").first).to_contain_text(wrapped)
    assert f"tells {MARKUP} from" in shown(dashboard.page)
