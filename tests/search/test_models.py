"""Getting a model, from a hub that the test serves, and using it as its files say."""

import json
import threading
from functools import partial
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from kb import KbError
from kb.search.meaning import model as models
from kb.search.meaning.hub import DEFAULT_MODEL, weights_in
from kb.search.meaning.model import Model

import support
from support import write_files

# The hub's client reads its address once, as it is imported.
kb, kb_json = partial(support.kb, process=True), partial(support.kb_json, process=True)
TEXT = "The puppy needed medicine."
WEIGHTS = "onnx/model_quantized.onnx"


@pytest.fixture
def variant(model, tmp_path):
    def load(files):
        folder = tmp_path / f"model-{len(list(tmp_path.iterdir()))}"
        write_files(folder, {name: json.dumps(value) for name, value in files.items()})
        (folder / "tokenizer.json").symlink_to(f"{model}/tokenizer.json")
        (folder / "model.onnx").symlink_to(weights_in(model))
        return Model(str(folder))

    return load


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({}, lambda tokens: tokens.mean(axis=0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda tokens: tokens[0]),
        ({"pooling_mode_max_tokens": True, "include_prompt": True}, lambda tokens: tokens.max(axis=0)),
        ({"pooling_mode": "lasttoken"}, lambda tokens: tokens[-1]),
    ],
)
def test_pooling_is_read_from_the_models_files(variant, monkeypatch, config, pool):
    monkeypatch.setattr(models, "_CROWDED", 2)
    loaded = variant({"1_Pooling/config.json": config})
    ids = np.array([loaded._tokenizer.encode(TEXT).ids], np.int64)
    feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    expected = pool(loaded._session.run(None, feed)[0][0])
    assert np.allclose(loaded.embed_query(TEXT).whole, expected / np.linalg.norm(expected), atol=1e-5)


def test_prefixes_are_embedded_but_are_no_words_of_the_text(variant):
    plain = variant({})
    prefixed = variant(
        {"config_sentence_transformers.json": {"prompts": {"query": "ask: ", "document": "doc: "}}}
    )
    assert np.allclose(prefixed.embed_query(TEXT).whole, plain.embed_query("ask: " + TEXT).whole)
    assert np.allclose(prefixed.embed_passage(TEXT).whole, plain.embed_query("doc: " + TEXT).whole)
    assert prefixed.embed_query(TEXT).spelled == ["puppy", "needed", "medicine"]
    assert prefixed.key != plain.key


def test_a_model_whose_vectors_crowd_together_is_spread_out(variant):
    crowded = variant({"1_Pooling/config.json": {"pooling_mode_cls_token": True}})
    texts = TEXT, "A sick dog.", "Quarterly taxes are due."
    assert crowded._run("", TEXT).whole @ crowded._run("", texts[2]).whole > 0.4
    puppy, dog, taxes = (crowded.embed_query(text).whole for text in texts)
    assert puppy @ taxes < 0.2 < puppy @ dog


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"1_Pooling/config.json": {"pooling_mode_weightedmean_tokens": True}}, "weightedmean"),
        ({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "dense layer"),
    ],
)
def test_a_model_that_cannot_be_used_rightly_is_refused(variant, files, message):
    with pytest.raises(KbError, match=message):
        variant(files)


@pytest.fixture
def hub(model, make_wiki, tmp_path, monkeypatch):
    """Its `files` are listed, and those that are None fail."""

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            listing = {"id": "a/b", "siblings": [{"rfilename": name} for name in server.files]}
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            data = server.files.get(name) if name else json.dumps(listing).encode()
            self.send_response(403 if data is None else 200)
            self.send_header("X-Repo-Commit", Path(model).name)
            self.send_header("ETag", sha256(data or b"").hexdigest())
            self.send_header("Content-Length", len(data or b""))
            self.end_headers()
            self.wfile.write(data if data and self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    make_wiki({"a.md": TEXT})
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        server.files = {name: Path(model, name).read_bytes() for name in ("tokenizer.json", WEIGHTS)}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "models"))
        yield server
        server.shutdown()


def test_the_default_is_got_once_at_its_pinned_revision(hub, model):
    kb("sick", "dog")
    assert hub.asked == []
    kb("index", "--deep")
    assert hub.asked and all(DEFAULT_MODEL in path and Path(model).name in path for path in hub.asked)
    hub.asked.clear()
    assert kb_json("--deep", "sick", "dog")["meaning"] and hub.asked == []


@pytest.mark.parametrize("failing", [WEIGHTS, "1_Pooling/config.json"])
def test_a_failed_download_is_reported_as_one_and_tried_again(hub, failing, monkeypatch):
    monkeypatch.setenv("KB_MODEL", "some/model")
    whole = hub.files | {"1_Pooling/config.json": b'{"pooling_mode": "mean"}'}
    hub.files = whole | {failing: None}
    assert "the download of the model some/model failed" in kb("index", "--deep", code=2).stderr
    assert not kb_json("index")["meaning"]
    hub.files = whole
    assert kb_json("index", "--deep")["meaning"]


def test_what_is_no_model_is_told_from_a_failure(hub, tmp_path):
    del hub.files[WEIGHTS]
    assert "has no ONNX weights" in kb("index", "--deep", code=2).stderr
    assert "needs tokenizer.json" in kb("index", "--deep", code=2, env={"KB_MODEL": str(tmp_path)}).stderr
    assert "download of the model" in kb("index", "--deep", code=2, env={"HF_HUB_OFFLINE": "1"}).stderr
