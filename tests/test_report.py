"""The report, in a real browser."""

import json
import shutil
from pathlib import Path

import pytest
from support import BANKING, ROWS, run, run_json, write, write_csv

pytestmark = pytest.mark.xdist_group("browser")

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def open_report(browser):
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.endswith("/r.html") or trouble.append(request.url))

    def opened(*arguments):
        run("report", *arguments, "-o", "r.html")
        page.goto(Path("r.html").resolve().as_uri())
        return page

    yield opened
    page.close()
    assert trouble == []


def test_controls_give_the_numbers_of_the_json(open_report):
    file = BANKING / "predictions/minilm.test.csv"
    arguments = (BANKING / "cost.yaml", f"{file}@0.5", f"{file}@0.7")
    page, expected = open_report(*arguments), run_json("compare", *arguments)
    for position, cells in enumerate(zip(*(system["costs"] for system in expected["systems"]), strict=True)):
        page.select_option("#scenario", label=cells[0]["scenario"])
        page.select_option("#r", index=position % 6)
        shown = page.locator("#summary tbody tr:visible td:nth-child(2)").all_inner_texts()
        assert shown == [f"{cell['cost']:.3f} ({cell['low']:.3f}–{cell['high']:.3f})" for cell in cells]
        winner = expected["systems"][cells[1]["cost"] < cells[0]["cost"]]["name"]
        if min(cell["cost"] for cell in cells) < 1:
            assert f"{winner} is the cheapest" in page.inner_text("#verdict")
        x, y = page.evaluate("(() => { const t = byId('against-r').data[2]; return [t.x, t.y] })()")
        assert y[x.index(cells[0]["r"])] == cells[0]["cost"]
    assert "r = 7.81" in page.text_content("#against-r")
    heat = page.evaluate("byId('heat').data[0].z")
    assert sum(filter(None, (cost for row in heat for cost in row))) == pytest.approx(50 * 70.6 / 3080)
    page.set_viewport_size({"width": 360, "height": 800})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 360")


def test_users_text_stays_text(open_report):
    attack, link = "<img src=x onerror=alert(1)>", "</script><a href='x'>$y</a>"
    spec = {"version": 1, "name": attack, "description": link, "teams": {link: [attack, "b"], attack: ["c"]}}
    write("s.yaml", json.dumps(spec | {"severity": {attack: {"truth": [attack], "times": 2}}}))
    write_csv("q.csv", [(1, attack, "b", 0.9), (2, "c", attack, 0.4), (3, "b", "b", 0.6)])
    page = open_report("s.yaml", "<b>x=q.csv@0.5", "q.csv")
    assert page.inner_text("h1") == attack
    assert attack in page.inner_text("#confusions")
    assert link in page.text_content("#heat")
    assert "<b>x" in page.text_content("#against-r")
    assert page.locator("img, a, b").count() == 0


def test_one_system_without_confidences_or_teams_and_one_at_its_best(open_report):
    write("s.yaml", "version: 1\nlabels: [lost, fee, atm]\nout_of_scope: [oos]\nr: [1]\nhandoff: {price: 2}")
    page = open_report("s.yaml", write_csv("q.csv", [row[1:3] for row in ROWS], ("truth", "prediction")))
    assert "as much as handing off 62.5% of all messages" in page.inner_text("#verdict")
    assert (page.is_visible("#thresholds"), page.is_visible("#teams")) == (False, False)
    assert open_report("cost.yaml", "p.csv@best", "p.csv").is_visible("#against-threshold svg")


def test_the_heat_map_has_truths_down_and_answers_across():
    run("report", "cost.yaml", "p.csv", "--scenario", "all", "--r", 2, "-o", "r.html")
    data = json.loads(Path("r.html").read_text("utf-8").partition('id="data">')[2].partition("</script>")[0])
    teams, costs = data["scenarios"][0]["teams"][0][0]
    assert teams == ["cards", "cash", "(out of scope)"]
    assert costs == [[pytest.approx(2.4 / 8), 10 / 8, 0], [0, 0, 0], [0, 2 / 8, 0]]
