"""Ways in which a private or denied page could slip into a limited view."""

import pytest

from kb import KbError, PageNotFound, Wiki
from kb.index import cache

from support import paths, write_files


def test_deny_follows_a_folder_that_becomes_a_symlink(make_wiki, tmp_path):
    root = make_wiki({"hr/pay.md": "Zebra.", "a.md": "Zebra."})
    Wiki(root).index()
    (root / "hr").rename(tmp_path / "moved")
    (root / "hr").symlink_to(tmp_path / "moved")
    assert paths(Wiki(root, deny="hr").search("zebra")) == ["a.md"]
    assert Wiki(root).index().indexed == 0


def test_private_globs_hold_from_any_folder_of_the_wiki(make_wiki):
    root = make_wiki({"kb.toml": 'pages = "wiki"\nprivate = ["people/**"]', "wiki/people/b.md": "Zebra."})
    for folder in ("", "wiki", "wiki/people"):
        assert [hit.private for hit in Wiki(root / folder).search("zebra")] == [True]
    write_files(root, {"kb.toml": "private = ["})
    with pytest.raises(KbError, match=r"kb\.toml"):
        Wiki(root / "wiki")


def test_globs_hold_through_symlinks(make_wiki):
    settings = 'private = ["journal/**"]\nexclude = ["drafts"]'
    root = make_wiki({"kb.toml": settings, "data/j/d.md": "Zebra.", "drafts/x.md": "Zebra."})
    wiki = Wiki(root, public=True)
    assert paths(wiki.search("zebra")) == ["data/j/d.md"]
    (root / "journal").symlink_to("data/j")
    (root / "wip").symlink_to("drafts")
    assert paths(wiki.search("zebra")) == []


def test_a_glob_added_after_opening_holds_at_once(make_wiki):
    root = make_wiki({"hr/pay.md": "Zebra."})
    wiki = Wiki(root, public=True)
    write_files(root, {"kb.toml": 'private = ["hr"]'})
    assert paths(wiki.search("zebra")) == []


def test_a_page_made_private_is_not_served_while_a_watcher_lags(make_wiki, monkeypatch):
    root = make_wiki({"a.md": "Zebra.", "b.md": "Zebra stripes."})
    wiki = Wiki(root, public=True)
    wiki.index()
    before = wiki.reader().state.fingerprint
    monkeypatch.setattr(cache, "watched_fingerprint", lambda config: before)
    write_files(root, {"a.md": "---\nprivate: true\n---\nZebra secret."})
    with pytest.raises(PageNotFound):
        wiki.get("a")
    write_files(root, {"b.md": "---\nprivate: true\n---\nZebra secret."})
    assert "Zebra" not in wiki.context("zebra").text
