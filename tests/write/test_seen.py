"""A write undoes nothing that its caller has not seen."""

import random

import pytest

from kb import PageEdit, Refused, Wiki

from support import kb, kb_json, obey_file_modes, watching

PAGE = "---\ntags: [sea]\n---\n# Boat\n\n## Hull\n\nOak.\n- dry\n\n## Sail\n\nCanvas.\nPatched twice.\n"
LOG = "# Log\n\n## Trips\n\n" + "".join(f"- trip {n}\n" for n in range(220)) + "\n## Crew\n\nAda.\n"
ADA, BO = {"KB_AUTHOR": "ada"}, {"KB_AUTHOR": "bo"}
CHANGES = [
    ["append", "boat", "--section", "Hull", "--text", "Tarred in May."],
    ["append", "boat", "--section", "Hull", "--text", "- dry"],
    ["replace", "boat", "--old", "Oak.", "--new", "Larch."],
    ["replace", "boat", "--old", "Oak.\n", "--new", ""],
]


@pytest.fixture
def root(make_wiki):
    return make_wiki({"boat.md": PAGE, "log.md": LOG})


def read(*line, env=None):
    return kb_json("get", *line, env=env)["text"]


def write(text, *line, env=None, code=0):
    return kb_json("page", "write", *line, stdin=text, env=env, code=code)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("part", [[], ["--section", "Hull"]])
@pytest.mark.parametrize("names", [(ADA, BO), (None, None)])
def test_anothers_change_is_not_undone(root, change, part, names):
    own, other = names
    text = read("boat", *part, env=own)
    kb("page", *change, env=other)
    theirs = (root / "boat.md").read_text()
    for _ in range(2):
        refusal = write(text + "Mine.\n", "boat", *part, env=own, code=2)
    assert refusal["refused"] == "changed" and (root / "boat.md").read_text() == theirs
    assert " ".join(["kb get boat.md", *part, "--full"]) in refusal["error"]
    read("boat", *part, "--full", env=own)
    assert write(text + "Mine.\n", "boat", *part, env=own)["changed"]


@pytest.mark.parametrize("change", CHANGES)
def test_a_later_look_at_another_part_does_not_count(root, change):
    text = read("boat", env=ADA)
    kb("page", *change, env=BO)
    read("boat", "--lines", "4", env=ADA)
    read("boat", "--section", "Sail", env=ADA)
    assert write(text, "boat", env=ADA, code=2)["refused"] == "changed"
    write("Nylon.", "boat", "--section", "Sail", env=ADA)


def test_nor_is_a_new_order_undone(root):
    text = read("boat", env=ADA)
    write("Patched twice.\nCanvas.", "boat", "--section", "Sail", env=BO)
    assert "order" in write(text + "Mine.\n", "boat", env=ADA, code=2)["error"]


def test_a_change_by_hand_counts_and_force_overrules(root):
    text = read("boat")
    (root / "boat.md").write_text(PAGE + "Reefed.\n")
    assert "drop line 15." in write(text, "boat", code=2)["error"]
    assert write(text + "Reefed.\nMine.\n", "boat")["changed"]
    (root / "boat.md").write_text(PAGE + "Again.\n")
    assert write(text, "boat", "--force")["changed"]


def test_other_sections_and_unread_pages_are_free(root):
    text = read("boat", "--section", "Hull", env=ADA)
    write("Nylon.", "boat", "--section", "Sail", env=BO)
    write(text.replace("Oak", "Teak"), "boat", "--section", "Hull", env=ADA)
    assert "Teak" in read("boat") and "Nylon" in read("boat")
    write("Bo.", "log", "--section", "Crew", env=ADA)


def test_ones_own_writes_are_seen_and_other_edits_by_their_hash(root):
    for env in (ADA, None):
        read("boat", env=env)
        for text in ("First.", "Second.", "Third."):
            write(text, "boat", "--section", "Sail", env=env)
    read("boat", env=ADA)
    kb("page", "append", "boat", "--text", "Fourth.", env=ADA)
    write("Third.\nFifth.", "boat", "--section", "Sail", env=ADA, code=2)
    write("Fifth.", "boat", "--section", "Sail", env=ADA)
    read("boat", env=(session := {"CODEX_THREAD_ID": "7"}))
    kb("page", "append", "boat", "--text", "By a sibling.", env=session)
    write("Fifth.", "boat", "--section", "Sail", env=session, code=2)
    read("boat")
    made = kb_json("page", "append", "boat", "--text", "Sixth.")
    write("Seventh.", "boat", "--section", "Sail", "--if-hash", made["hash"])
    read("boat")
    add, rewrite = (PageEdit(action=a, name="boat", section="Sail", text=a) for a in ("append", "write"))
    Wiki().edit([add, rewrite])
    assert read("boat", "--section", "Sail") == "## Sail\n\nwrite\n"


def test_an_earlier_text_does_not_undo_ones_own_section(root):
    text = read("boat", env=ADA)
    write("Nylon.", "boat", "--section", "Sail", env=ADA)
    write(text + "Mine.\n", "boat", env=ADA, code=2)


def test_two_readers_of_one_name_do_not_overwrite_each_other(root):
    first, second = read("boat"), read("boat")
    write(first + "One.\n", "boat")
    assert write(second + "Two.\n", "boat", code=2)["refused"] == "changed"


def test_a_reading_follows_a_move_and_guards_a_field(root):
    text = read("boat", env=ADA)
    kb("page", "mv", "boat", "fleet/dinghy.md", "--apply", env=BO)
    kb("page", "set", "dinghy", "tags", "wood", "--add", env=BO)
    assert write(text, "boat", env=ADA, code=2)["refused"] == "changed"
    kb("page", "set", "boat", "tags", "sea", "small", env=ADA, code=2)
    for value in ("new", "old"):
        kb("page", "set", "boat", "status", value, env=ADA)


@pytest.mark.parametrize("cut", [["--section", "Trips"], [], ["--lines", "9"]])
def test_lines_past_a_cut_are_not_dropped(root, cut):
    shown = kb_json("get", "log", *cut)
    text = shown["text"].removeprefix("# Log\n\n").replace("trip 1\n", "trip one\n")
    for sure in ([], ["--if-hash", shown["hash"]]):
        refusal = write(text, "log", "--section", "Trips", *sure, code=2)
        assert refusal["refused"] == "shrink" and f"lines {shown['lines'][1] + 1}-224 " in refusal["error"]
    read("log", "--from", shown["lines"][1] + 1, "--full")
    write(text + "".join(f"- trip {n}\n" for n in range(100, 220)), "log", "--section", "Trips")


def test_who_has_the_rest_from_the_file_may_change_it(root):
    read("log")
    write(LOG.replace("trip 200\n", "voyage\n"), "log")
    assert "voyage" in (root / "log.md").read_text()


def test_the_watcher_and_a_sandbox_keep_readings_too(root, home):
    with watching():
        text = kb_json("get", "boat", env=ADA, process=True)["text"]
        kb("page", *CHANGES[0], env=BO)
        kb("get", "boat", env=BO, process=True)
    write(text, "boat", env=ADA, code=2)
    for folder in (home / ".cache/kb").glob("*/.readings"):
        for file in folder.iterdir():
            file.chmod(0o400)
    text = kb_json("get", "boat", env=BO, preexec_fn=obey_file_modes)["text"]
    kb("page", *CHANGES[2], env=ADA)
    write(text, "boat", env=BO, code=2)
    kb("get", "boat", env=BO, preexec_fn=obey_file_modes)
    write(text, "boat", env=BO)


@pytest.mark.parametrize("seed", range(4))
def test_interleaved_readers_and_writers_lose_no_acknowledged_line(root, monkeypatch, seed):
    """Half of the seeds tell the agents apart by name, and half by their `Wiki`."""
    rng, by_name = random.Random(seed), seed % 2
    wikis, held, acknowledged, outcomes = [Wiki() for _ in range(3)], {}, [], set()
    for step in range(60):
        agent, line = rng.randrange(3), f"- fact {step}\n"
        if by_name:
            monkeypatch.setenv("KB_AUTHOR", f"agent {agent}")
        wiki, section = Wiki() if by_name else wikis[agent], rng.choice([None, "Hull", "Sail"])
        if rng.random() < 0.25:
            wiki.append("boat", line, section=section)
            acknowledged.append(line)
        elif agent not in held:
            held[agent] = section, wiki.get("boat", section=section, lines=rng.choice([6, 500, 500])).text
        else:
            section, text = held.pop(agent)
            try:
                wiki.write_page("boat", text.rstrip() + "\n" + line, section=section)
                acknowledged.append(line)
                outcomes.add("written")
            except Refused as refusal:
                outcomes.add(refusal.reason)
        page = (root / "boat.md").read_text()
        assert [each for each in acknowledged if each not in page] == [], step
    assert outcomes >= {"written", "changed"}
