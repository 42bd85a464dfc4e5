import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb.base.budget import count_tokens
from kb.base.encoding import decode, split_lines
from kb.base.names import fold
from kb.base.phrases import clip
from kb.base.tokens import tokenizer_for
from kb.write.page_file import PageFile


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Running runs", "run run"),
        ("café Zürich Straße Łódź", "cafe zurich strass lodz"),
        ("cafe\u0301", "cafe"),
        ("loadThemeFonts", "load theme font loadthemefont"),
        ("HTTPServer", "http server httpserver"),
        ("snake_case", "snake case snakecas"),
        ("OPS-417", "op 417 ops417"),
        ("v3.14.2,", "3.14.2"),
        ("C++ C# C", "c++ c# c"),
        ("k8s i18n URLs", "k8s i18n url"),
        ("sha256", "sha 256 sha256"),
        ("what's", "what"),
        ("l'école", "ecol"),
        ("数据库", "数 数据 据 据库 库"),
        ("ＡＢＣ ｶﾀｶﾅ", "abc カタ タカ カナ"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("Docker容器", "docker 容 容器 器"),
        ("soft\u00adware", "softwar"),
        ("32GB 1.5kg 3d", "32 gb 32gb 1.5 kg 1.5kg 3d"),
        ("$12,500 1,25,000", "12500 12 500 125000 1 25 000"),
        ("12.500 0.125 1,2", "12.500 12500 0.125 1 2"),
        ("`.env` .NET .Title end.", "env .env net .net titl end"),
        ("ℹ️parking 👍🏽 🇩🇪 Acme™", "park ℹ 👍 🇩🇪 acm"),
        ("задачу الفندق فندق", "задач ندق ندق"),
        ("--- *** !!!", ""),
    ],
)
def test_tokens(text, tokens):
    assert tokenizer_for("english").stems(text) == tokens


@given(st.text())
def test_every_token_has_one_code_and_no_index_mark(text):
    tokenizer = tokenizer_for("english")
    stems = tokenizer.stems(text)
    assert len(tokenizer.codes(text)) == len(stems.split())
    assert not {"^", "="} & set(stems)


@pytest.mark.parametrize(
    ("one", "other"),
    [("Tide Table", "tide_table"), ("tidetable", "TIDE-TABLE"), ("Übersicht", "U\u0308bersicht"), ("é", "E")],
)
def test_names_that_fold_together(one, other):
    assert fold(one) == fold(other)


@pytest.mark.parametrize("names", [("C", "C++", "C#"), ("1.10", "110", "11.0"), ("🌱", "🌳"), ("が", "か")])
def test_names_that_stay_apart(names):
    assert len(set(map(fold, names))) == len(names)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_are_recognised_and_can_be_written_back(encoding):
    data = "# Café “menu”\n".encode(encoding)
    assert decode(data) == "# Café “menu”\n"
    assert PageFile("a.md", data).with_text("é\n").data == "é\n".encode(encoding)


def test_ascii_saved_as_utf16_without_a_mark_is_not_taken_for_utf8():
    assert decode("---\nprivate: true\n---\n".encode("utf-16-le")) == "---\nprivate: true\n---\n"


def test_lines_are_markdowns():
    assert split_lines("a\r\nb\rc\x0cd\u2028e\n") == ["a", "b", "c\x0cd\u2028e"]


@given(st.text(), st.integers(5, 60))
def test_clip_keeps_to_its_bytes(text, limit):
    assert len(clip(text, limit).encode()) <= limit


@given(st.text(), st.text())
def test_counting_lines_apart_never_undercounts(first, second):
    assert count_tokens(first + "\n" + second) <= count_tokens(first + "\n") + count_tokens(second)
