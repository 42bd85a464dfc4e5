"""New pages and captures follow what the wiki already does."""

from datetime import date

from kb import Wiki

from support import paths, write_files

TODAY = date.today().isoformat()


def test_a_new_page_has_its_siblings_syntax_and_keys(make_wiki):
    sibling = (
        '+++\nName = "A"\ntype = "tool"\nlastUpdated = 2026-01-01\ndescription = "x"\nowner = "me"\n+++\n'
    )
    root = make_wiki({"t/a.md": sibling, "t/b.md": sibling})
    result = Wiki(root).new_page("Saw", "tool", summary="It cuts.")
    fields = f'Name = "Saw"\ntype = "tool"\nlastUpdated = {TODAY}\ndescription = "It cuts."\n'
    assert (root / "t/saw.md").read_text() == f"+++\n{fields}+++\n"
    assert any("also have: owner" in warning for warning in result.warnings)


def test_a_template_is_filled_and_any_title_stays_text(make_wiki):
    template = "---\nname: {{title}}\naliases: [Re {{title}}, b]\n---\n"
    template += "# {{title}}\n\n{{date:[in] YYYY}} <% tp.x %>\n"
    root = make_wiki({"kb.toml": 'templates = "forms"', "forms/Call template.md": template})
    result = Wiki(root).new_page("c", "call", title='a: "b" #c', summary="Short.")
    page = Wiki(root).page("c.md")
    assert (page.title, page.aliases, page.updated) == ('a: "b" #c', ['Re a: "b" #c', "b"], TODAY)
    assert (root / "c.md").read_text().endswith(f'# a: "b" #c\n\n> Short.\n\nin {TODAY[:4]} <% tp.x %>\n')
    assert "the template's <% tp.x %> still needs filling in" in result.warnings


def test_an_existing_raw_folder_holds_the_captures(make_wiki):
    files = {"raw/talk.txt": "Walrus tusks.", "wiki/walrus.md": "Walrus tusks."}
    root = make_wiki({"kb.toml": 'pages = "wiki"\nraw = "raw"', **files})
    wiki = Wiki(root)
    assert [(each.name, each.owners) for each in wiki.captures().captures] == [("talk.txt", ["walrus.md"])]
    added = wiki.capture(b"Other.", name="talk.txt")
    assert added.file == str(root / f"raw/{added.id}-talk.txt")
    assert wiki.capture(b"Walrus tusks.").duplicate and len(list((root / "raw").iterdir())) == 2
    write_files(root, {"raw/sub/late.txt": "Late."})
    wiki.archive_captures("late.txt", added.id)
    (root / "raw/sub/late.txt").rename(root / "raw/renamed.txt")
    assert [each.file for each in wiki.captures().captures] == [str(root / "raw/talk.txt")]


def test_source_material_is_marked_and_comes_after_the_page_that_owns_it(make_wiki):
    clip = "# On the walrus\n\nWalrus tusks, walrus tusks. [[nowhere]]"
    files = {"clips/a.md": clip, "walrus.md": "# Walrus\n\nA large seal, which uses its tusks on the ice."}
    wiki = Wiki(make_wiki({"kb.toml": 'sources = ["clips"]', **files}))
    found = wiki.search("walrus tusks")
    assert (paths(found), found[1].standing) == (["walrus.md", "clips/a.md"], "source")
    assert wiki.lint("broken-link").findings == []


def test_a_capture_whose_file_has_changed_is_kept_again(make_wiki):
    root = make_wiki({"kb.toml": 'raw = "raw"'})
    first = Wiki(root).capture(b"Hello.")
    write_files(root, {"raw/stdin.txt": "Edited."})
    again = Wiki(root).capture(b"Hello.")
    assert not again.duplicate and again.id == first.id
    assert sorted(file.read_text() for file in (root / "raw").iterdir()) == ["Edited.", "Hello."]


def test_a_new_page_goes_where_its_site_builds_it(make_wiki):
    archetype = '+++\ndraft = true\ntitle = \'{{ replace .File.ContentBaseName "-" " " | title }}\'\n+++\n'
    root = make_wiki({"hugo.toml": "", "archetypes/default.md": archetype, "content/a.md": "A."})
    page = Wiki(root).page(Wiki(root).new_page("Ann Lee", "person").path)
    assert (page.path, page.title, page.draft, len(page.outline)) == (
        "content/people/ann-lee.md",
        "Ann Lee",
        True,
        3,
    )


def test_a_templates_private_tag_outlasts_a_new_body(make_wiki):
    wiki = Wiki(make_wiki({"templates/call.md": "#private\n"}))
    assert wiki.page(wiki.new_page("a", "call", text="Text.").path).private
