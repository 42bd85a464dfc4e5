"""Each app's vault is read and edited as that app does it. test_cases.py has many more inputs."""

import pytest

from kb import KbError, Wiki

from support import paths, write_files


def test_a_marker_or_kb_toml_chooses_the_dialect_at_once(make_wiki):
    root = make_wiki({"docs/a.md": "[[one|two]] #topic", "docs/one.md": "", "docs/two.md": ""})
    wiki = Wiki(root / "docs")

    def reading():
        return [page.path for page in wiki.links("a").links], wiki.page("a").tags

    assert reading() == (["one.md"], ["topic"])
    write_files(root, {"mkdocs.yml": ""})
    assert reading() == (["one.md"], [])
    write_files(root, {"docs/kb.toml": 'dialect = "Dendron"'})
    assert reading() == (["two.md"], ["topic"])
    write_files(root, {"docs/kb.toml": 'dialect = "word"'})
    with pytest.raises(KbError, match="obsidian"):
        reading()


@pytest.mark.parametrize(
    ("text", "block"),
    [
        ("One.\n\nTwo\nlines. ^x\n\nThree.\n", "Two\nlines. ^x\n"),
        ("- a\n- b ^x\n  - under\n- c\n", "- b ^x\n  - under\n"),
        ("One.\n\n- a\n- b\n\n^x\n\nTwo.\n", "- a\n- b\n\n^x\n"),
        ("One.\n\n![[p.png]]^x\n", "![[p.png]]^x\n"),
    ],
)
def test_get_opens_a_block(make_wiki, text, block):
    wiki = Wiki(make_wiki({"a.md": text}))
    assert wiki.get("[[a#^x]]").text == wiki.get("a", section="^x").text == block
    with pytest.raises(KbError, match="block"):
        wiki.append("a#^x", "More.")


@pytest.mark.parametrize(
    ("before", "key", "value", "after"),
    [
        ('{\n  "v": 1.10,\n  "Draft": true\n}\n', "draft", "false", '{\n  "v": 1.10,\n  "Draft": false\n}\n'),
        ('{\n\t"v": 1.10\n}\n', "note", 'a "b"', '{\n\t"v": 1.10,\n\t"note": "a \\"b\\""\n}\n'),
        ('{"a": 1, "b": {"a": 2}}\n', "a", None, '{"b": {"a": 2}}\n'),
        ('---\n{"a": 1}\n---\n', "tags", ["x"], '---\n{"a": 1, "tags": ["x"]}\n---\n'),
        ('{"a": 1}\n', "updated", "2026-01-02", '{"a": 1, "updated": "2026-01-02"}\n'),
        ("alias:: k8s\n", "tags", ["a", "b, c"], "alias:: k8s\ntags:: a, [[b, c]]\n"),
        ("- alias:: k8s\n  type:: a\n", "type", "b", "- alias:: k8s\n  type:: b\n"),
    ],
)
def test_json_and_properties_are_edited_in_place(make_wiki, before, key, value, after):
    root = make_wiki({"a.md": before + "\nText.\n"})
    Wiki(root).set_field("a", key, value)
    assert (root / "a.md").read_text() == after + "\nText.\n"


def test_edits_keep_an_apps_own_forms(make_wiki):
    root = make_wiki({"_config.yml": "", "a.md": "---\ntags: one two\nupdated: 1750000000000\n---\n"})
    wiki = Wiki(root)
    wiki.set_field("a", "tags", ["three"], add=True)
    wiki.mark_checked("a")
    assert wiki.page("a").tags == ["one", "two", "three"]
    assert int((root / "a.md").read_text().split()[-2]) > 1750000000000


def test_a_logseq_link_finds_the_journal_of_its_day(make_wiki):
    files = {
        "logseq/config.edn": "",
        "journals/2026_03_22.md": "- # Plans",
        "pages/a.md": "- [[Mar 22nd, 2026]]",
    }
    assert Wiki(make_wiki(files)).get("2026_03_22").backlinks == ["pages/a.md"]


def test_a_copy_shows_only_for_a_word_of_its_own_and_then_last(make_wiki):
    real = "# Packing\n\nPassport, charger and a rain jacket for the trains."
    root = make_wiki(
        {"Packing.md": real, "Packing 2.md": real + " Adapter.", "Packing 3.md": "Charger only."}
    )
    wiki = Wiki(root)
    assert sorted(paths(wiki.search("passport charger"))) == ["Packing 3.md", "Packing.md"]
    assert [hit.standing for hit in wiki.search("adapter passport")] == [None, "copy"]
    assert [(f.path, f.severity) for f in wiki.lint("conflict").findings] == [("Packing 2.md", "hint")]


def test_a_build_folder_sinks_as_soon_as_git_ignores_it(make_wiki):
    root = make_wiki({"dist/a.md": "Zebra.", "a.md": "A zebra, among other things."})
    assert paths(Wiki(root).search("zebra")) == ["dist/a.md", "a.md"]
    write_files(root, {".gitignore": "/dist/\n"})
    assert paths(Wiki(root).search("zebra")) == ["a.md"]


def test_lint_reports_conflict_markers_outside_code(make_wiki):
    conflict = "<<<<<<< HEAD\nOne.\n=======\nTwo.\n>>>>>>> other\n"
    root = make_wiki({"a.md": "Text.\n\n" + conflict, "b.md": f"```\n{conflict}```\n"})
    assert [(f.path, f.line, f.severity) for f in Wiki(root).lint("conflict").findings] == [
        ("a.md", 3, "error")
    ]


def test_a_query_is_read_in_the_language_of_its_pages(make_wiki):
    files = {
        "de.md": "Die Versicherung für den Hausrat liegt bei den alten Rechnungen im Keller.",
        "en.md": "The old dies of the press are stored with the invoices.",
    }
    wiki = Wiki(make_wiki(files))
    assert paths(wiki.search("die Rechnung")) == paths(wiki.search("Hausratsversicherung")) == ["de.md"]
    assert paths(wiki.search("storing an invoice")) == ["en.md"]


def test_a_heading_in_a_bullet_ends_with_it(make_wiki):
    root = make_wiki({"a.md": "- ## One\n\t- a\n- # of rooms: 3\n\t- child\n- ## Two\n- flat\n"})
    wiki = Wiki(root)
    assert [wiki.get("a", section=name).text for name in ("One", "Two")] == [
        "- ## One\n\t- a\n",
        "- ## Two\n- flat\n",
    ]
    wiki.write_page("a", "- b", section="One")
    wiki.append("a", "c", section="One")
    assert (root / "a.md").read_text().startswith("- ## One\n\t- b\n\t- c\n- # of rooms: 3\n\t- child\n")


def test_text_that_opens_with_properties_is_kept_as_text(make_wiki):
    root = make_wiki(
        {"a.md": "---\ndraft: true\n---\nOld.\n", "q.md": "title:: Q\nAnswer:: Paris\n\nMore.\n"}
    )
    Wiki(root).write_page("a", "Author:: Bob\n\nNew.")
    Wiki(root).merge("q", "a", apply=True)
    assert Wiki(root).page("a").draft
    assert (
        (root / "a.md").read_text().endswith("---\nAuthor:: Bob\n\nNew.\n\n## Q\n\nAnswer:: Paris\n\nMore.\n")
    )


def test_logseq_links_follow_titles(make_wiki):
    pages = {"x___y.md": "- One\n", "beta.md": "title:: beta\n", "a.md": "- [[x/y]] [[beta]]"}
    root = make_wiki({"logseq/config.edn": "", **pages})
    Wiki(root).move("x___y.md", "x___z", apply=True)
    Wiki(root).move("beta", "gamma", apply=True)
    assert [(root / name).read_text() for name in ("a.md", "x___z.md")] == [
        "- [[x/z]] [[beta]]",
        "alias:: x/y\n\n- One\n",
    ]
