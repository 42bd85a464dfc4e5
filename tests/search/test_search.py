import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb import KbError, Wiki
from kb.base.names import fold

from support import CHECKOUT, CORPORA, needs_corpora, paths


def page(title, body="", **fields):
    return f"---\ntitle: {title}\n" + "".join(f"{k}: {v}\n" for k, v in fields.items()) + f"---\n\n{body}\n"


def test_a_hit_carries_what_an_agent_needs():
    hit = Wiki(CHECKOUT).search("why is the pptx export so huge")[0]
    assert (hit.path, hit.type, hit.private, hit.match) == (
        "projects/lanternfish.md",
        "project",
        False,
        "text",
    )
    with open(hit.file, encoding="utf-8") as file:
        assert file.readlines()[hit.section.line - 1] == "## PPTX export\n"


def test_title_outranks_summary_outranks_text(make_wiki):
    filler = "Some other words fill this page. " * 5
    files = {
        "a.md": page("Alpha", filler + "A walrus."),
        "b.md": page("Beta", filler, description="About a walrus"),
        "c.md": page("Walrus habits", filler),
    }
    assert paths(Wiki(make_wiki(files)).search("walrus")) == ["c.md", "b.md", "a.md"]


def test_a_quoted_phrase_is_preferred_but_not_required(make_wiki):
    files = {
        "a.md": "Held the lock. Lock, lock. It was held, held.",
        "b.md": "Other text. " * 40 + "A lock held.",
    }
    wiki = Wiki(make_wiki(files))
    assert paths(wiki.search("lock held")) == ["a.md", "b.md"]
    assert paths(wiki.search('"lock held"')) == ["b.md", "a.md"]


@pytest.mark.parametrize(
    ("query", "meant", "kind"),
    [
        ("kuberentes", "kubernetes", "spelling"),
        ("cubernetes", "kubernetes", "spelling"),
        ("kubarnetez", "kubernetes", "spelling"),
        ("kuber", "kubernetes", "completion"),
        ("9fceb02", "9fceb02d0ae598e9", "completion"),
        ("3.14", "3.14.2", "completion"),
        ("drainnodes", "drain nodes", "split"),
        ("мосвка", "москва", "spelling"),
    ],
)
def test_repairs_are_made_and_reported(make_wiki, query, meant, kind):
    result = Wiki(make_wiki({"a.md": "Kubernetes 3.14.2 at 9fceb02d0ae598e9: drain nodes. Москва."})).search(
        query
    )
    assert paths(result) == ["a.md"]
    assert [(repair.word, repair.to, repair.kind) for repair in result.repairs] == [(query, meant, kind)]


@pytest.mark.parametrize("query", ["sideways", "418", "war"])
def test_real_words_and_numbers_are_not_repaired(make_wiki, query):
    result = Wiki(make_wiki({"a.md": "Sidebars show warning 417."})).search(query)
    assert (result.hits, result.repairs, result.unmatched) == ([], [], [query])
    assert result.hint == "Try other words"


def test_related_words_order_pages_but_never_find_one(make_wiki):
    files = {"a.md": page("Rotate a log"), "b.md": page("Rotate an image"), "c.md": page("Crop an image")}
    result = Wiki(make_wiki(files)).search("rotate photo", explain=True)
    assert paths(result) == ["b.md", "a.md"]
    assert result[0].explain.words["photo"] == ["~imag"]


def test_initials_find_a_title(make_wiki):
    assert paths(Wiki(make_wiki({"a.md": page("Point in Time Recovery")})).search("PITR")) == ["a.md"]


def test_filters_apply_before_the_cut(make_wiki):
    files = {f"log/{n}.md": page(f"Walrus {n}", "walrus walrus") for n in range(80)}
    files["zoo/deep/a.md"] = page("A", "Filler words. " * 50 + "walrus", type="Tool", tags="[sea/cold, big]")
    wiki = Wiki(make_wiki(files))
    for filters in ({"type": "tool"}, {"tag": ["sea", "#big"]}, {"folder": "Zoo/"}, {"folder": "zoo/deep"}):
        assert paths(wiki.search("walrus", 1, **filters)) == ["zoo/deep/a.md"]
    assert paths(wiki.search("Walrus 3", type="tool")) == ["zoo/deep/a.md"]
    with pytest.raises(KbError, match="no such folder"):
        wiki.search("walrus", folder="zo")


def test_public_hides_private_pages_and_their_words(make_wiki):
    wiki = Wiki(make_wiki({"pay.md": page("Pay", "Zanzibarite bonus.", private="true"), "a.md": "A bonus."}))
    assert paths(wiki.search("pay")) == ["pay.md"]
    assert paths(wiki.search("pay bonus", public=True)) == ["a.md"]
    assert "zanzibarite" not in json.dumps(wiki.search("zanzib", public=True).to_dict())


def test_ties_fall_by_path(make_wiki):
    wiki = Wiki(make_wiki({f"p{n:03}x.md": "Same walrus text." for n in reversed(range(100))}))
    wiki.search("walrus")
    make_wiki({"p000x.md": "Same walrus text.\n"})
    assert paths(wiki.search("walrus", 3)) == ["p000x.md", "p001x.md", "p002x.md"]


def test_the_explanation_adds_up_and_scores_fall():
    for query in ("postgres", "restore a postgres backup"):
        hits = Wiki(CHECKOUT).search(query, explain=True).hits
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
        for hit in hits:
            assert sum(hit.explain.signals.values()) == pytest.approx(hit.score, abs=0.001)


@pytest.mark.parametrize(("query", "n"), [("x" * 4097, 5), ("é" * 2049, 5), ("x", 0), ("x", 1001)])
def test_limits(make_wiki, query, n):
    with pytest.raises(KbError, match=r"4 KiB|1 to 1000"):
        Wiki(make_wiki({"a.md": "x"})).search(query, n)


def test_no_query_crashes():
    wiki = Wiki(CHECKOUT).snapshot()

    @given(st.text(st.characters(), max_size=60) | st.text('"[]#|/.~:+-* \0postgre3', max_size=30))
    def check(query):
        assert len(wiki.search(query, explain=True)) <= 5
        try:
            assert wiki.get(query).path.endswith(".md")
        except KbError as error:
            assert error.exit_code == 1

    check()


@needs_corpora
@pytest.mark.parametrize(
    "corpus", ["garden", *(pytest.param(name, marks=pytest.mark.release) for name in ("hugo", "cranfield"))]
)
def test_every_real_page_is_first_for_its_path_and_its_own_title(corpus):
    wiki = Wiki(CORPORA / corpus).snapshot()
    pages = wiki.pages()
    owners = {}
    for each in pages:
        stem = each.path.removesuffix(".md")
        for name in {each.title, each.slug, stem, stem.rpartition("/")[2], *each.aliases}:
            owners.setdefault(fold(name), set()).add(each.path)
    assert len(pages) > 700
    for each in pages:
        assert wiki.search(each.path, 1)[0].path == each.path
        if len(owners[fold(each.title)]) == 1:
            assert wiki.search(each.title, 1)[0].path == each.path


@pytest.mark.parametrize(
    ("language", "text", "query"),
    [
        ("english", "```\nif [[ -f $LOCK && -d /opt/zebrafish/bin ]]\n```", "zebrafish"),
        ("english", "Over [[TCP/IP]].", "tcp"),
        ("english", "Runs on v20.", "20"),
        ("english", "집에 간다", "집"),
        ("russian", "Новый дом", "новая"),
        ("portuguese", "A configuração", "configurações"),
        ("portuguese", "A configuração", "configuracao"),
        ("italian", "Storia dell'arte", "arte"),
    ],
)
def test_words_are_found_without_repair(make_wiki, language, text, query):
    result = Wiki(make_wiki({"kb.toml": f'language = "{language}"', "a.md": text})).search(query)
    assert (paths(result), result.repairs) == (["a.md"], [])


@pytest.mark.parametrize(
    ("query", "better", "worse"),
    [
        ('"well known issue"', "Some words on a well-known issue here.", "Issue known well."),
        ('"well-known issue"', "Some words on a well known issue here.", "Issue: well-known."),
        ("IT budget", "The IT budget.", "A budget."),
        ("upgrade 3.12", "Upgrade to 3.12.1.", "Upgrade now."),
        (
            "localhost: connection refused",
            "localhost: connection refused",
            "---\nurl: http://localhost:3000\n---",
        ),
    ],
)
def test_the_better_page_is_first(make_wiki, query, better, worse):
    assert (
        Wiki(make_wiki({"a.md": worse, "b.md": better, "c.md": "Filler. " * 9 + "3.12"}))
        .search(query)[0]
        .path
        == "b.md"
    )


def test_pages_with_only_related_words_crowd_out_no_match(make_wiki):
    files = {f"i{n}.md": page(f"Picture image {n}") for n in range(40)}
    files |= {f"w{n}.md": "Filler words here. " * 20 + "Walrus." * (n % 3 + 1) for n in range(400)}
    assert len(Wiki(make_wiki(files)).search("photo walrus")) == 5
