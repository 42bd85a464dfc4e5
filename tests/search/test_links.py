from kb import Wiki

from support import kb, kb_json

FORMS = {
    "wiki": "[[Target page]]",
    "label": "[[target page#Part|words]]",
    "embed": "![[notes/Target page]]",
    "table": "| [[Target page\\|words]] |",
    "relative": "[x](../notes/Target%20page.md#part)",
    "rooted": "[x](/notes/target-page/)",
    "angled": '[x](<../notes/Target page> "title")',
    "reference": "[x][r]\n\n[r]: ../notes/Target%20page.md",
    "retired": "[[old name]]",
}
IN_CODE = "`[[Target page]]`\n\n```\n[[Target page]]\n```\n\n    [x](../notes/Target%20page.md)\n"


def test_every_form_of_link_is_read_and_none_in_code(make_wiki):
    files = {f"from/{name}.md": text for name, text in FORMS.items()}
    files |= {"from/code.md": IN_CODE, "notes/Target page.md": "## Part\n"}
    wiki = Wiki(make_wiki({**files, "meta/wiki-redirects.json": '{"old name": "Target page"}'}))
    assert {page.path for page in wiki.links("target page").backlinks} == {
        f"from/{name}.md" for name in FORMS
    }
    assert wiki.links("code").links == []


def test_depth_and_unresolved(make_wiki):
    make_wiki(
        {
            "a.md": "[[b]] ![](x.png) [w](https://w.example)",
            "b.md": "[[c]]\n[[lost]] [[a]]",
            "c.md": "[[d]]",
            "d.md": "",
        }
    )
    found = kb_json("page", "links", "a", "--depth", 2)
    assert [(page["path"], page["depth"]) for page in found["links"]] == [("b.md", 1), ("c.md", 2)]
    assert found["unresolved"] == [{"path": "b.md", "target": "lost", "line": 2}]
    assert "Backlinks (1):\n  b.md  (line 2)" in kb("page", "links", "a").stdout


def test_a_link_in_front_matter_counts_everywhere(make_wiki):
    make_wiki(
        {"a.md": '---\nowner: "[[secret]]"\nsizes: [[1, 2]]\n---\n', "secret.md": "---\nprivate: true\n---\n"}
    )
    assert Wiki().get("secret").backlinks == ["a.md"]
    assert [(page.path, page.line) for page in Wiki().links("a").links] == [("secret.md", 2)]
    assert [(f.rule, f.line) for f in Wiki().lint(["privacy", "broken-link"]).findings] == [
        ("private-link", 2)
    ]
    assert [change.line for change in Wiki().move("secret", "hidden").links] == [2]


def test_a_neighbourhood_is_drawn_with_its_names_as_text(make_wiki):
    title = 'B "]; x --> y \\ <i> `#1` & more'
    make_wiki(
        {
            "a.md": "[[b]] [[c]] [[b]] [[a]]",
            "b.md": f"---\ntitle: '{title}'\n---\n[[c]]",
            "c.md": "",
            "d.md": "[[a]]",
        }
    )
    mermaid, dot = (kb("page", "links", "a", "--format", form).stdout for form in ("mermaid", "dot"))
    assert 'p1["B #34;]; x --#62; y #92; #60;i#62; #96;#35;1#96; #38; more"]' in mermaid
    assert r'p1 [label="B \"]; x --> y \\ <i> `#1` &amp; more"];' in dot
    edges = ["p0 -> p1", "p0 -> p2", "p3 -> p0", "p1 -> p2"]
    assert [line.strip(" ;") for line in dot.splitlines() if " -> " in line] == edges
    assert [line.strip().replace("-->", "->") for line in mermaid.splitlines() if " --> " in line] == edges


def test_a_link_to_the_built_page_is_a_backlink(make_wiki):
    pages = {"a.md": "[x](b.html#top) [y](/c/index.html)", "b.md": "B.", "c/index.md": "C."}
    make_wiki(pages)
    for name in ("b", "c"):
        assert [page.path for page in Wiki().links(name).backlinks] == ["a.md"]
