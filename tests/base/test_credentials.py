import string

import pytest

from kb import Wiki
from kb.base.credentials import find_credentials, redacted

from support import commit_all, git, kb, kb_json, made_up_key, write_files

KEY = made_up_key()
SECRETS = {
    "AWS": ("{}", made_up_key("AKIA", 16, string.ascii_uppercase + "234567")),
    "GitHub": ("`{}`", KEY),
    "Slack": ("uses {}.", made_up_key("xoxb-1234567890-1234567890123-", 24)),
    "Stripe": ("({})", made_up_key("sk_" + "live_", 24)),
    "a prefix": ("{}", made_up_key("sk-ant-api03-", 90)),
    "a URL": ("postgres://app:{}@db/main", made_up_key("", 14)),
    "between Chinese words": ("密钥是{}请保密", KEY),
    "a prefix between them": ("密钥是{}请保密", made_up_key("sk-ant-api03-", 90)),
    "a vendor that the scanner lacks": ("{}", made_up_key("shpat_", 32, "0123456789abcdef")),
    "a URL with no user": ("redis://:{}@cache:6379", made_up_key("", 20)),
    "a login": ("curl -u admin:{} host", made_up_key("", 20)),
    "a bold label": ("**Password:** `{}`", made_up_key("", 18)),
    "a table": ("| password | {} |", made_up_key("", 18)),
    "a variable": ('API_TOKEN="{}"', made_up_key("", 32)),
    "a private key": ("-----BEGIN RSA PRIVATE" + " KEY-----\n{}\n-----END", made_up_key("MII", 61)),
}


@pytest.fixture
def root(make_wiki):
    root = make_wiki({"atlas.md": "# Atlas\n\nText.\n"})
    commit_all(root)
    return root


@pytest.mark.parametrize("form, secret", SECRETS.values(), ids=SECRETS)
def test_it_is_found_and_hidden(form, secret):
    hidden = redacted(f"Before {form.format(secret)} after")
    assert "‹hidden›" in hidden and secret[-10:] not in hidden
    assert hidden.startswith("Before ") and hidden.endswith(" after")


@pytest.mark.parametrize(
    "text",
    [
        "commit 9a7c77e02aab0c1f2f862f489c6e7fede07adac6",
        "request 3f2504e0-4f89-41d3-9a0c-0305e82c3301",
        "api_key_id: 3f2504e0-4f89-41d3-9a0c-0305e82c3301",
        "docker run -u www-data:www-data",
        "AKIAIOSFODNN7EXAMPLE",
        "postgres://user:password@localhost/db",
        "API_TOKEN=${API_TOKEN}",
        "The password is in the team's vault",
        "https://example.org/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit",
        "token: refreshAccessTokenIfExpired",
    ],
)
def test_ordinary_text_passes(text):
    assert find_credentials(text) == []


@pytest.mark.parametrize(
    "command",
    [
        ["note", "atlas", f"Use {KEY}"],
        ["note", "atlas", "Use it", "--source", KEY],
        ["page", "append", "atlas", "--text", KEY],
        ["page", "write", "atlas", "--text", f"# Atlas\n\nText. {KEY}"],
        ["page", "replace", "atlas", "--old", "Text.", "--new", KEY],
        ["page", "set", "atlas", "token", KEY],
        ["page", "new", "Wren", "--type", "person", "--summary", KEY],
        ["raw", "add", "-"],
    ],
    ids=lambda command: " ".join(command[:2]),
)
def test_it_is_refused_unless_forced(root, command):
    done = kb("--json", *command, stdin=KEY, code=2)
    assert '"refused":"secret"' in done.stdout and KEY not in done.stdout + done.stderr
    assert Wiki().inbox().notes == [] and git(root, "rev-list", "--count", "HEAD") == "1\n"
    kb(*command, "--force", stdin=KEY)


def test_harvest_neither_prints_nor_writes_one(root):
    note = Wiki().note("atlas", f"Use {KEY}", force=True)
    runs = [kb("harvest"), kb("harvest", "--json"), kb("inbox"), kb("harvest", "--apply-all")]
    runs.append(kb("harvest", "--apply", note.id, code=2))
    assert KEY not in "".join(run.stdout + run.stderr for run in runs) + git(root, "log", "-p")
    kb("harvest", "--apply", note.id, "--force")
    assert KEY in (root / "atlas.md").read_text()


def test_a_page_that_has_one_can_still_be_edited_and_cleaned(root):
    commit_all(write_files(root, {"atlas.md": f"# Atlas\n\nThe deploy uses {KEY} today.\n"}))
    Wiki().append("atlas", "More.")
    missed = kb("page", "replace", "atlas", "--old", "The deploy used", "--new", "x", code=2)
    assert "‹hidden›" in missed.stderr and KEY not in missed.stderr
    Wiki().replace("atlas", KEY, "a token")


def test_the_gate_fails_on_one_in_a_public_page(root):
    write_files(root, {"own.md": f"---\nprivate: true\n---\n{KEY}\n"})
    kb("lint", "--only", "privacy")
    write_files(root, {"atlas.md": f"# Atlas\n\n```\n{KEY}\n```\n\n[[{KEY}]]\n"})
    report = kb_json("lint", code=1)
    assert [each["line"] for each in report["findings"] if each["rule"] == "secret"] == [4, 7]
    assert KEY not in str(report) + kb("lint", code=1).stdout
