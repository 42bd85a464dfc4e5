"""35 tiny wikis, each with one lookup of a kind that other tools get wrong."""

import json
from pathlib import Path

import pytest

from support import kb_json

CASES = json.loads((Path(__file__).parent / "lookup_cases.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES["cases"], ids=lambda case: case["kind"])
def test_case(case, make_wiki):
    encoding = case.get("encoding", "utf-8")
    make_wiki({**CASES["filler"], **{path: text.encode(encoding) for path, text in case["files"].items()}})
    if "query" in case:
        assert kb_json(case["query"])["hits"][0]["path"] == case["first"]
    else:
        page = kb_json("get", case["get"])
        page["headings"] = [[entry["heading"], entry["line"]] for entry in page["outline"]]
        assert {key: page[key] for key in case["expect"]} == case["expect"]
