"""The report's page and JSON, given bad input."""

import json
import math
from html.parser import HTMLParser

import ampkit
import pytest
from ampkit import nn
from ampkit.monitor import Monitor, save_report

ODD_NAMES = ["<script>alert(1)</script>", "a\"b'c&amp;", "größe 层 \U0001f600"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


@pytest.mark.parametrize("name", ODD_NAMES)
def test_names_stay_text_and_the_json_valid(name, tmp_path):
    model = nn.Sequential()
    model.add_module(name, type(name, (nn.Linear,), {})(8, 8))
    with Monitor(model, name=name) as monitor:
        loss = model(ampkit.full((4, 8), math.nan)).sum()
    monitor.record(loss)
    data = json.loads(monitor.to_json(), parse_constant=refuse)
    assert data["name"] == data["findings"][0]["module"] == data["modules"][1]["type"] == name
    path = tmp_path / f"{name.replace('/', '')}.html"
    save_report(path, [monitor, monitor], title=name)
    page = Page(path)
    assert page.text.count(name) >= 8 and f'module "{name}"' in page.text
    assert not page.tags & {"script", "link", "img", "iframe"}
    assert not page.attributes & {"src", "href"}


def test_a_report_that_cannot_be_written(tmp_path):
    with pytest.raises(OSError, match="missing"):
        Monitor(nn.ReLU()).save_report(tmp_path / "missing" / "report.html")
    with pytest.raises(ValueError, match="1 to 8 runs"):
        save_report(tmp_path / "report.html", [])
