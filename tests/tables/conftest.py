import pytest


@pytest.fixture
def make_log(make_wiki):
    """Writes a wiki whose one log is `log`, with these lines under [logs.log], and returns the log's file."""

    def make(text, settings="", suffix="csv"):
        config = f'records = ["log.*"]\nlanguage = "none"\n[logs.log]\n{settings}'
        return make_wiki({"kb.toml": config, f"log.{suffix}": text}) / f"log.{suffix}"

    return make
