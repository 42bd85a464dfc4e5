"""Ways in which a private or denied page could slip into a limited view."""

import json
import os
import random
from pathlib import Path

import pytest

from kb import KbError, PageNotFound, Refused, Wiki
from kb.index import cache
from kb.pages.ignored import ignore_files, ignored_paths

from support import commit_all, git, kb, obey_file_modes, paths, write_files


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


@pytest.mark.parametrize(
    "head",
    [
        '{"private": true, "private": false}',
        '{\n  "title": "A",\n  "publish": false,\n  broken\n}',
        ';;;\n"private": true\n;;;',
        "+++\n[extra]\nprivate = true\n+++",
        "---\nparams:\n  private: true\ntitle: a: b\n---",
        "<<<<<<< HEAD\n---\na: 1\n=======\n---\na: 2\n>>>>>>> x\ntags:\n- private\n---",
        "<!-- note -->\n---\npublish: false\n---",
        "%% #private/health %%",
        "---\ntags: #private\n---",
        "---\npublish: false\npublish: true\n---",
        "%% note %%\n---\nprivate: true\n---",
        "| a |\n|-|\n|**#private**|",
        "# A\n\nvisibility:: private",
        "- A block\n  private:: true",
    ],
)
def test_other_ways_to_say_private(make_wiki, head):
    example = "\n\n```\n<<<<<<< HEAD\nprivate: true\n=======\n>>>>>>> x\n```\n"
    root = make_wiki(
        {"a.md": f"{head}\n\nZebra.", "b.md": "---\ntags: [private equity]\n---\n`#private` zebra" + example}
    )
    assert Wiki(root).page("a.md").private
    assert paths(Wiki(root, public=True).search("zebra")) == ["b.md"]


COMMENTED = (
    "# Plan\n\n%%\n\nOkapi [[hidden target]] #okapitag\n\n## Okapi heading\n\n%%\n\nZebra. <!-- okapi -->\n"
)


def test_a_public_view_has_nothing_of_a_comment(make_wiki):
    root = make_wiki({"plan.md": COMMENTED, "hidden target.md": "Other."})
    public = Wiki(root, public=True)
    shown = [public.get("plan"), public.page("plan"), public.links("plan"), public.context("zebra plan")]
    assert not [
        word for word in ("okapi", "hidden") if word in json.dumps([x.to_dict() for x in shown]).lower()
    ]
    assert public.get("plan").text.split("\n")[10] == "Zebra. "
    assert public.get("hidden target").backlinks == []
    assert (paths(public.search("okapi")), public.search("okap").repairs) == ([], [])
    assert (paths(Wiki(root).search("okapi")), Wiki(root).get("plan").text) == (["plan.md"], COMMENTED)


def test_a_public_writer_cannot_drop_the_comments_it_never_saw(make_wiki):
    public = Wiki(make_wiki({"plan.md": COMMENTED}), public=True)
    with pytest.raises(Refused, match="comments"):
        public.write_page("plan", public.get("plan").text + "More.", force=True)
    assert public.append("plan", "More.").changed


def test_what_git_ignores_is_found_but_not_public(make_wiki):
    files = {"diary/a.md": "Zebra.", "new/b.local.md": "Zebra.", "new/c.md": "Zebra."}
    root = make_wiki({".gitignore": "diary/\n"})
    commit_all(root)
    write_files(root, files)
    assert sorted(paths(Wiki(root, public=True).search("zebra"))) == ["new/b.local.md", "new/c.md"]
    write_files(root, {"new/.gitignore": "*.local.md\n"})
    assert paths(Wiki(root, public=True).search("zebra")) == ["new/c.md"]
    assert sorted(paths(Wiki(root).search("zebra"))) == list(files)


def test_a_wiki_that_git_ignores_whole_is_public(make_wiki, tmp_path):
    root = make_wiki({"a.md": "Zebra.", "sub/b.md": "Zebra."})
    commit_all(write_files(tmp_path, {".gitignore": "wiki/\n"}))
    assert len(Wiki(root, public=True).search("zebra")) == 2


def test_broken_site_settings_stop_only_a_public_view(make_wiki):
    root = make_wiki({"mkdocs.yml": "draft_docs: [", "docs/a.md": "Zebra."})
    assert paths(Wiki(root).search("zebra")) == ["docs/a.md"]
    with pytest.raises(KbError, match=r"mkdocs\.yml is broken"):
        Wiki(root).search("zebra", public=True)


def test_generated_text_never_shows_what_a_limit_hides(make_wiki):
    files = {"plan.md": "---\ncard: true\n---\n> Zebra is cut.", "pay.md": "> Quokka earns.", "hr/x.md": "X."}
    root = make_wiki({"kb.toml": "[intake]\nfolder_indexes = true", **files})
    wiki = Wiki(root)
    card = Path(wiki.card(public=True, write=True).file)
    wiki.intake()
    (root / "pay.md").rename(root / "hr/pay.md")
    assert "Quokka" not in Wiki(root, deny="hr").context("quokka index").text
    assert "Zebra" in card.read_text() and "Zebra" in (root / "_index.md").read_text()
    wiki.set_field("plan", "private", "true")
    assert "Zebra" not in card.read_text() + (root / "_index.md").read_text()
    write_files(root, {"hr/x.md": "---\ndraft: true\n---\nX."})
    assert [(f.path, f.severity) for f in wiki.lint("privacy").findings] == [("hr/_index.md", "error")]


def test_a_copy_of_a_hidden_page_is_hidden(make_wiki):
    copies = {
        "pay (conflicted copy 2026-01-02).md": "Zebra.",
        "build/hr/a.md": "Zebra.",
        ".gitignore": "build",
    }
    root = make_wiki({"kb.toml": 'private = ["pay.md"]', "pay.md": "Zebra.", "hr/a.md": "Zebra.", **copies})
    assert Wiki(root, public=True, deny="hr").pages() == []


def test_a_page_is_read_again_once_access_is_granted(make_wiki):
    root = make_wiki({"a.md": "Zebra."})
    (root / "a.md").chmod(0)
    assert "a.md" not in kb("zebra", preexec_fn=obey_file_modes).stdout
    if not os.access(root / "a.md", os.R_OK):
        pytest.skip("only root can be granted access with no change to the file")
    assert [(hit.path, hit.private) for hit in Wiki(root).search("zebra")] == [("a.md", False)]
    assert Wiki(root).index().indexed == 0


MOUNT = "[[module.mounts]]\nsource = 'content'\ntarget = 'content'\n"


@pytest.mark.parametrize(
    ("files", "hidden"),
    [
        ({".gitignore": "*\n!*/\n!open.md"}, "x/a.md"),
        ({".git/info/exclude": "x/"}, "x/a.md"),
        ({"x/.git/HEAD": "", "x/.gitignore": "a.md"}, "x/a.md"),
        ({"kb.toml": 'dialect = "obsidian"', "quartz.config.ts": "ignorePatterns: ['x']"}, "content/x/a.md"),
        ({"quartz.config.ts": 'ignorePatterns: ["[Tt]\'s", // don\'t\n"{x,y}/**"]'}, "content/y/a.md"),
        ({"quartz.config.ts": "filters: [Plugin.ExplicitPublish()]"}, "content/a.md"),
        (
            {"config/_default/hugo.toml": "[cascade]\ndraft = true\ntarget.path = '/{a-b,c}/**'"},
            "content/A b/a.md",
        ),
        ({"hugo.toml": "", "content/x/index.md": "---\ndraft: true\n---\n"}, "content/x/a.md"),
        ({"a, b/_index.md": "---\ncascade:\n  private: true\n---\n"}, "a, b/a.md"),
        ({".obsidian/publish.json": '{"excluded": ["Job #2"]}'}, "Job #2/a.md"),
        ({"_config.yaml": "title: x"}, "_notes/a.md"),
        ({"hugo.toml": r"ignoreFiles = ['/content/x/.*\.md$']"}, "content/x/a.md"),
        ({"hugo.yaml": "ignoreFiles: ['(?i)[[:alpha:]]-OLD']"}, "content/a-old.md"),
        ({"hugo.toml": MOUNT + "files = ['! x/*']"}, "content/x/y/a.md"),
        ({"hugo.toml": MOUNT + "excludeFiles = '**.{old,bak}.md'"}, "content/x/a.old.md"),
        ({"hugo.toml": MOUNT + "includeFiles = ['*.md']"}, "content/x/a.md"),
        ({"hugo.toml": MOUNT + "files = ['*.md', '**/x/**']"}, "content/x/a.md"),
        ({"hugo.toml": MOUNT + "files = ['**.md']"}, "content/x/a.md"),
        ({"hugo.toml": MOUNT + "files = ['! **/a.md']"}, "content/a.md"),
        (
            {"config/_default/module.yaml": "mounts: [{source: content/open.md, target: content/open.md}]"},
            "content/a.md",
        ),
        ({"zola.toml": "", "content/x/_index.md": "+++\ndraft = true\n+++\n"}, "content/x/y/a.md"),
        (
            {"templates/section.html": "", "config.toml": "ignored_content = ['*/x/**/y/*.md']"},
            "content/x/y/a.md",
        ),
        (
            {"mkdocs.yml": "INHERIT: base/b.yml", "base/b.yml": "INHERIT: ../mkdocs.yml\nexclude_docs: x/"},
            "docs/x/a.md",
        ),
        ({"mkdocs.yml": "draft_docs: a.md\nexclude_docs: '!a.md'"}, "docs/a.md"),
        ({"mkdocs.yml": "exclude_docs: |\n  *.md\n  !a.md"}, "docs/A.md"),
        ({"mkdocs.yml": "plugins: [search, {exclude: {glob: ['x/*.md']}}]"}, "docs/x/y/a.md"),
        ({"mkdocs.yml": "plugins: {exclude: {regex: 'x/'}}"}, "docs/x/a.md"),
        ({"mkdocs.yml": "", "docs/x/.meta.yml": "source: a book\ndraft: true"}, "docs/x/y/a.md"),
        ({"docusaurus.config.js": "docs: { exclude: ['x/**'] }"}, "docs/x/a.md"),
    ],
)
def test_what_a_publisher_is_told_to_leave_out(make_wiki, files, hidden):
    root = make_wiki({**files, hidden: "Zebra.", "content/open.md": "---\npublish: true\n---\nZebra."})
    assert paths(Wiki(root, public=True).search("zebra")) == ["content/open.md"]
    assert hidden in paths(Wiki(root).search("zebra"))


@pytest.mark.parametrize(
    ("setting", "mark", "shown"),
    [
        ("", "", "ab"),
        (";; :publishing/all-pages-public? true", "public:: true", "a"),
        (":publishing/all-pages-public? false", "", ""),
        (":publishing/all-pages-public? true", "public:: true", "ab"),
        ("", "public:: false", "b"),
    ],
)
def test_a_graph_that_publishes_only_marked_pages(make_wiki, setting, mark, shown):
    files = {"pages/a.md": f"{mark}\n\n- Zebra.", "pages/b.md": "- Zebra."}
    root = make_wiki({"logseq/config.edn": f"{{{setting}\n}}", **files})
    assert [page.path for page in Wiki(root, public=True).pages()] == [f"pages/{name}.md" for name in shown]


def test_settings_keep_their_syntax_through_a_symlink_and_inherit(make_wiki):
    settings = {"shared.conf": "INHERIT: base\ndraft_docs: a.md", "base": "exclude_docs: b.md"}
    root = make_wiki({**settings, "docs/a.md": "A.", "docs/b.md": "B.", "docs/c.md": "C."})
    (root / "mkdocs.yml").symlink_to("shared.conf")
    assert [page.path for page in Wiki(root, public=True).pages()] == ["docs/c.md"]


def test_only_a_true_mark_publishes(make_wiki):
    root = make_wiki({"quartz.config.ts": "ExplicitPublish()", "content/a.md": "---\npublish: later\n---\n"})
    assert Wiki(root, public=True).pages() == []


def test_a_page_that_any_mount_takes_is_public(make_wiki):
    settings = f"{MOUNT}files = ['! de/**']\n[[module.mounts]]\nsource = 'content/de'\ntarget = 'content'"
    root = make_wiki({"hugo.toml": settings, "content/a.md": "A.", "content/de/a.md": "A."})
    assert len(Wiki(root, public=True).pages()) == 2


def test_a_pattern_in_site_settings_never_hangs_or_goes_unheard(make_wiki):
    root = make_wiki({"hugo.toml": "ignoreFiles = ['(a+)+b']", f"content/{'a' * 100}.md": "Zebra."})
    assert len(Wiki(root, public=True).pages()) == 1
    write_files(root, {"hugo.toml": "ignoreFiles = ['(a']"})
    with pytest.raises(KbError, match=r"`ignoreFiles` in .*hugo\.toml may hide pages"):
        Wiki(root, public=True).pages()


def test_the_users_own_ignore_file_counts(make_wiki, home):
    root = make_wiki({"a.md": "A."})
    commit_all(root)
    write_files(root, {"b.md": "B.", "c.md": "C."})
    write_files(home, {".config/git/ignore": "b.md", "named": "c.md"})
    assert [page.path for page in Wiki(root, public=True).pages()] == ["a.md", "c.md"]
    git(root, "config", "core.excludesFile", "~/named")
    assert [page.path for page in Wiki(root, public=True).pages()] == ["a.md", "b.md"]


@pytest.mark.parametrize(
    "text",
    [
        "%%\n```\ncode\n%%\n\nZebra.\n\n%% okapi %%",
        "Zebra, 100%% sure.\n\n%% okapi %%",
        "Use %%time.\n\nZebra.\n\nUse %%bash, a%%b or c%%d.%%okapi%%",
        "The <script> tag.\n\nZebra `</script>`. { /* okapi */ }",
        "Zebra.\n\n#+begin_comment\nokapi ^okapi\n#+end_comment\n\n[//]: #  (okapi)",
    ],
)
def test_only_comments_are_cut(make_wiki, text):
    public = Wiki(make_wiki({"a.md": text}), public=True)
    assert "Zebra" in public.get("a").text and paths(public.search("zebra")) == ["a.md"]
    assert "okapi" not in public.get("a").text + str(public.page("a"))


def test_a_move_or_merge_never_publishes_silently(make_wiki):
    files = {
        "mkdocs.yml": "draft_docs: |\n  wip/",
        "docs/wip/a.md": "Zebra.",
        "docs/b.md": "B.",
        "docs/c.md": "C.",
    }
    wiki = Wiki(make_wiki({**files, ".gitignore": "c.md"}))
    for thin in ("a", "c"):
        with pytest.raises(Refused, match="to the public"):
            wiki.merge(thin, "b", force=True)
    assert wiki.merge("a", "b", publish=True).moves and wiki.move("a", "docs/wip/d").warnings == []
    assert wiki.move("a", "docs/", publish=True).warnings == [
        "the effect of --publish is to show docs/wip/a.md to the public, in docs/a.md"
    ]


def test_gitignore_files_are_read_as_git_reads_them(make_wiki):
    pages = ["a.md", "b.md", "x/a.md", "x/b.md", "x/y/a.md", "y/a.md", "y/x/b.md"]
    root = make_wiki(dict.fromkeys(pages, "Text."))
    git(root, "init", "-q")
    config, chance = Wiki().config, random.Random(0)
    patterns = "* */ *.md a.md /a.md x x/ /x/ x/* x/** **/y y/a.md x/y/ [ab].md".split()
    for _ in range(150):
        for folder in (root, root / "x"):
            lines = [chance.choice(["", "!"]) + chance.choice(patterns) for _ in range(chance.randint(0, 4))]
            (folder / ".gitignore").write_text("\n".join(lines))
        ignored = git(root, "ls-files", "--others", "--ignored", "--exclude-standard", "*.md").split()
        files = ignore_files(config, pages)
        assert ignored_paths(config, files, pages) == ignored, files
