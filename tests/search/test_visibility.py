"""The one decision on who sees a page: where it holds, and that a doubt shows nothing."""

import os

import pytest

from kb import KbError, Wiki
from kb.search.visibility import PUBLIC, Visibility
from kb.setup import init_wiki

from support import commit_all, git, kb, kb_json, made_up_key, paths, watching, write_files

PAGES = {"open.md": "Zebra.", "people/ada.md": "Zebra earns."}
KEY = made_up_key()


def public(root=None, **options):
    return sorted(paths(Wiki(root, public=True).search("zebra", 20, **options)))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"kb.toml": 'privat = ["people/**"]'}, "unknown setting `privat`"),
        ({"people/kb.toml": 'privat = ["ada.md"]'}, "unknown setting `privat`"),
        ({"people/kb.toml": "private = ["}, "people/kb.toml"),
        ({"book.toml": ""}, "mdBook"),
        ({"people/.vitepress/config.ts": ""}, "VitePress"),
        ({".obsidian/community-plugins.json": '["calendar", "x-publisher"]'}, "the plugin x-publisher"),
        ({"quartz.config.ts": "ignorePatterns: ['a', ...mine]"}, "a computed `ignorePatterns`"),
        ({"docusaurus.config.js": "docs: { exclude: hidden() }"}, "a computed `exclude`"),
        ({"mkdocs.yml": "plugins: [search, {file-filter: {exclude_tag: [x]}}]"}, "the plugin file-filter"),
        ({"dendron.yml": "publishing:\n  siteHierarchies: [blog]"}, "hierarchies"),
    ],
)
def test_a_doubt_shows_nothing_and_names_its_cause(make_wiki, files, cause):
    root = make_wiki({**PAGES, **files})
    assert cause in kb("zebra", "--public", code=2).stderr
    assert len(Wiki().search("zebra")) == 2
    if not any(name.endswith("kb.toml") for name in files):
        write_files(root, {"kb.toml": 'private = ["people"]\nprivate_is_complete = true'})
        assert public() == ["open.md"]


def test_without_git_nothing_in_a_checkout_is_public(make_wiki, monkeypatch):
    commit_all(make_wiki(PAGES))
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(KbError, match="git cannot be run"):
        public()


def test_a_watcher_without_git_leaves_the_answer_to_the_command(make_wiki, home):
    commit_all(root := make_wiki({"open.md": "Zebra."}))
    git(root, "config", "core.excludesFile", write_files(home, {"ignore": "people\n"}) / "ignore")
    write_files(root, PAGES)
    with watching("import os; os.environ['PATH'] = '/nowhere'"):
        assert [hit["path"] for hit in kb_json("zebra", "--public", process=True)["hits"]] == ["open.md"]


def test_a_worktree_ignores_what_its_repo_does(make_wiki, tmp_path):
    commit_all(root := make_wiki({"open.md": "Zebra."}))
    write_files(root, {".git/info/exclude": "people\n"})
    git(root, "worktree", "add", "-q", "-b", "other", tmp_path / "other")
    assert public(write_files(tmp_path / "other", PAGES)) == ["open.md"]


@pytest.mark.parametrize(
    ("settings", "mark"),
    [
        ({".obsidian/publish.json": '{"siteId": "a", "included": [], "excluded": []}'}, "publish"),
        ({".obsidian/community-plugins.json": '["digitalgarden"]'}, "dg-publish"),
        ({".obsidian/community-plugins.json": '["obsidian-mkdocs-publisher"]'}, "share"),
    ],
)
def test_an_opt_in_vault_shows_only_the_chosen_pages(make_wiki, settings, mark):
    make_wiki({**PAGES, **settings, "chosen.md": f"---\n{mark}: true\n---\nZebra."})
    assert public() == ["chosen.md"]


def test_a_vault_shows_the_folders_that_it_includes(make_wiki):
    make_wiki({**PAGES, ".obsidian/publish.json": '{"included": ["Blog"]}', "Blog/a.md": "Zebra."})
    assert public() == ["Blog/a.md"]


@pytest.mark.parametrize(
    "own",
    [
        {"kb.toml": 'private = ["people/"]'},
        {"kb.toml": 'exclude = ["people"]'},
        {".obsidian/publish.json": '{"excluded": ["people"]}'},
        {"docusaurus.config.js": "exclude: ['people/**']"},
        {".git/HEAD": "", ".git/info/exclude": "people"},
    ],
    ids=str,
)
def test_a_wiki_hides_its_pages_from_the_folders_above(tmp_path, own):
    write_files(tmp_path / "a" / "work", {**PAGES, **own})
    assert (public(tmp_path / "a"), public(tmp_path)) == (["work/open.md"], ["a/work/open.md"])


@pytest.mark.parametrize("limit", [{"public": True}, {"route": "ops"}])
@pytest.mark.parametrize("asked", ["top", "top/work"])
@pytest.mark.parametrize("hiding", ["top", "top/work"])
def test_what_either_of_two_nested_wikis_hides_stays_hidden(tmp_path, hiding, asked, limit):
    write_files(tmp_path / "top" / "work", PAGES)
    for folder, people in (("top", "work/people"), ("top/work", "people")):
        hidden = [people] if folder == hiding else []
        write_files(tmp_path / folder, {"kb.toml": f"private = {hidden}\n[routes.ops]\ndeny = {hidden}"})
        init_wiki(tmp_path / folder)
    found = Wiki(tmp_path / asked, **limit).search("zebra", all_wikis=True)
    assert {os.path.basename(path) for path in paths(found)} == {"open.md"}


def test_a_page_is_judged_as_the_index_would_judge_it(make_wiki):
    make_wiki(
        {
            **PAGES,
            "kb.toml": '[routes.ops]\ndeny = ["people"]\n[routes.hr]\nallow = ["people"]\npublic = true',
            ".gitignore": "diary.md",
            "diary.md": "Zebra.",
            "people/bo.md": "---\ndraft: true\n---\nZebra.",
            "later.md": "---\npublishDate: 2999-01-01\n---\nZebra.",
            "x/_index.md": "---\ncascade:\n  draft: true\n---\nZebra.",
            "x/a.md": "Zebra.",
            "x/b.md": "---\ndraft: false\n---\nZebra.",
            "inner/kb.toml": 'private = ["a.md"]',
            "inner/a.md": "Zebra.",
            "inner/b.md": "Zebra.",
        }
    )
    pages, reader = Wiki().pages(), Wiki().reader()
    callers = {PUBLIC: Wiki(public=True), **{f"the route {name}": Wiki(route=name) for name in ("ops", "hr")}}
    for visibility in (Visibility(reader), Visibility(reader, {page.path: page for page in pages})):
        for audience, wiki in callers.items():
            assert [page for page in pages if audience in visibility.audiences(page)] == wiki.pages()
    assert public() == ["inner/b.md", "open.md", "people/ada.md", "x/b.md"]
    assert PUBLIC in Visibility(reader, {"x/_index.md": None}).audiences(Wiki().page("x/a"))


@pytest.mark.parametrize(
    "matter",
    [
        "---\n# dugong\ntitle: Ada's # dugong 'x'\nnote: 'a # b' # dugong\ntags:\n  - x #dugong\n---\n",
        '+++\n# dugong\ntitle = "Ada\'s"#dugong\nnote = "a # b"\n+++\n',
    ],
)
def test_comments_in_front_matter_are_not_public(make_wiki, matter):
    make_wiki({"a.md": matter + "Zebra.\n"})
    shown, whole = Wiki(public=True).get("a"), Wiki().get("a")
    assert "dugong" not in shown.text and "a # b" in shown.text and shown.total_lines == whole.total_lines
    assert (paths(Wiki(public=True).search("dugong")), paths(Wiki().search("dugong"))) == ([], ["a.md"])


def test_keys_are_shown_only_in_a_page_that_its_owner_opens(make_wiki, home):
    make_wiki(
        {
            "kb.toml": 'records = ["log.jsonl"]',
            "log.jsonl": f'{{"id": "r", "what": "deploy", "title": "{KEY}", "password": "Hunter2024!"}}\n',
            "lanternfish.md": f"---\ncard: true\ntoken: {KEY}\n---\n# Lanternfish {KEY}\n\n"
            f"Deploy token: {KEY}\n",
        }
    )
    lines = ["card", "deploy token", "context deploy", "list --fields token", f"bad credentials {KEY[:20]}"]
    lines += [f"--public {line}" for line in ("get lanternfish", "get r", "sql select * from log")]
    printed = [kb("--json", *line.split(maxsplit=2 if "sql" in line else -1)).stdout for line in lines]
    printed.append(kb("hook", "prompt", stdin='{"prompt": "what is Lanternfish"}').stdout)
    assert all("hidden" in text for text in printed[:4] + printed[5:])
    assert [text for text in printed if KEY[-12:].lower() in text.lower() or "Hunter" in text] == []
    assert KEY in kb("get", "lanternfish").stdout


@pytest.mark.parametrize(
    "comment", ["<!-- {} password=Hunter2024!-->", f"<!-- {{}} {KEY}-->", "%% {} pwd=Xy3kQ9zLm2Pq%%"]
)
def test_a_masked_key_leaves_its_comment_closed(make_wiki, comment):
    make_wiki({"a.md": f"Zebra {comment.format('dugong')} runs.\n"})
    assert Wiki(public=True).search("zebra runs")[0].passage.text == "Zebra  runs."


@pytest.mark.parametrize("query", [f"bad credentials for {KEY}", "why does password=Hunter2024! fail"])
def test_the_usage_log_keeps_no_key(make_wiki, home, query):
    make_wiki(PAGES)
    kb(query)
    [log] = home.rglob(".usage.jsonl")
    assert "hidden" in log.read_text() and KEY not in log.read_text() and "Hunter" not in log.read_text()


@pytest.fixture
def linked(make_wiki, home):
    write_files(home, {"docs/diary.md": "Zebra outside.", "key": "Zebra outside."})
    root = make_wiki({"open.md": "Zebra.", ".env": "Zebra outside."})
    for link, target in (("d", home / "docs"), ("k.md", home / "key"), ("e.md", ".env")):
        (root / link).symlink_to(target)
    return root


def test_a_symlink_out_of_the_wiki_is_followed_until_git_tracks_it(linked, home):
    git(linked, "init", "-q")
    assert public() == ["d/diary.md", "e.md", "k.md", "open.md"]
    commit_all(linked)
    assert public() == ["open.md"]
    assert f"kb setup symlink {home}/docs --apply" in kb("doctor", "--only", "pages", code=1).stdout
    for output in (kb("diary").stdout, kb("get", "diary", code=1).stderr):
        assert f"kb setup symlink {home}/docs --apply" in output
    write_files(home, {".config/kb/config.toml": 'follow_symlinks = ["~/docs"]'})
    assert public() == ["d/diary.md", "open.md"]


def test_the_watcher_drops_a_symlink_once_git_tracks_it(linked):
    with watching():
        assert len(kb_json("zebra", process=True)["hits"]) == 4
        commit_all(linked)
        assert len(kb_json("zebra", process=True)["hits"]) == 1


def test_the_pages_folder_is_no_way_out(linked):
    commit_all(write_files(linked, {"kb.toml": 'pages = "d"'}))
    assert "kb setup symlink" in kb("zebra", code=2).stderr


def test_a_wikis_settings_start_no_download(make_wiki, tmp_path, monkeypatch):
    make_wiki({**PAGES, "kb.toml": "[intake]\ndeep = true"})
    monkeypatch.setenv("KB_MODEL", "nobody/model")
    monkeypatch.setattr("kb.search.meaning.hub._download", lambda *_: pytest.fail("it was downloaded"))
    assert "kb index --deep" in " ".join(Wiki().intake().failures)


def test_a_repos_commits_are_counted_but_not_quoted_in_public(make_wiki, tmp_path):
    subject = f"Bill the quokka {'again ' * 14}{made_up_key()}"
    commit_all(write_files(tmp_path / "app", {"a.py": ""}), subject)
    make_wiki({"app.md": "---\nrepo: ../app\nupdated: 2001-01-01\n---\n"})
    assert Wiki().stale().stale[0].subjects == [subject.rpartition(" ")[0] + "…"]
    for stale in (Wiki(public=True).stale().stale[0], Wiki(public=True).get("app").stale):
        assert (stale.commits, stale.subjects) == (1, [])
