"""Tiny wikis, each with one call that is easy to get wrong. The right results are model-labelled."""

import json
from pathlib import Path

import pytest

from support import kb, kb_json

CASES = json.loads((Path(__file__).parent / "lookup_cases.json").read_text(encoding="utf-8"))
CALLS = [
    case
    for name in ("vault_cases.json", "passage_cases.json", "edit_cases.json", "../tables/table_cases.json")
    for case in json.loads((Path(__file__).parent / name).read_text(encoding="utf-8"))["cases"]
]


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


@pytest.mark.parametrize("case", CALLS, ids=lambda case: case["kind"])
def test_call(case, make_wiki):
    root, expect = make_wiki(case["files"]), case["expect"]
    for step in case.get("steps", ()):
        kb(*step)
    done = kb(*case["args"], code=expect.get("code", (0, 1)))
    result = json.loads(done.stdout) if "--json" in case["args"] else {}
    if "first" in expect:
        assert result["hits"][0]["path"] == expect["first"]
    if "paths" in expect:
        assert sorted(page["path"] for page in result.get("hits", result.get("pages"))) == expect["paths"]
    assert {key: result[key] for key in expect.get("fields", ())} == expect.get("fields", {})
    assert [text for text in expect.get("absent", ()) if text in done.stdout] == []
    assert [text for text in expect.get("present", ()) if text not in done.stdout + done.stderr] == []
    for path, texts in expect.get("file_has", {}).items():
        assert [text for text in texts if text not in (root / path).read_text(encoding="utf-8")] == []
