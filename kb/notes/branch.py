"""A branch of a git remote as a set of files, through a scratch repo that has no working tree."""

import os
import re
import time

from kb.base.git import GitResult, run_git
from kb.errors import KbError

_PROTOCOLS = "file:git:http:https:ssh"
_FOR_TRANSPORT = (
    "GIT_SSH", "GIT_ASKPASS", "GIT_SSL_", "GIT_PROXY_", "GIT_HTTP_",
    "GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_",
)  # fmt: skip


class RemoteUnreachable(KbError):
    """Nothing is lost: the notes wait for the next sync."""


def without_password(text: str) -> str:
    """A URL may hold a token, as its user's name too."""
    return re.sub(r"(?i)(https?://|\w+://(?=[^/\s@]*:))[^/\s]*@", r"\1", text)


class RemoteBranch:
    """A new `folder` for each run means that a killed one leaves no lock or half state behind."""

    def __init__(self, folder: str, url: str, name: str, deadline: float) -> None:
        self._folder, self._url, self._ref, self._deadline = folder, url, f"refs/heads/{name}", deadline
        self.tip: str | None = None
        self._must("init", "--quiet", "--template=")

    def fetch(self) -> dict[str, tuple[str, int]]:
        """Each file's blob and size, by path. Nothing if there is no such branch yet."""
        done = self._git("fetch", "--depth=1", "--no-tags", "--", self._url, f"+{self._ref}:refs/theirs")
        if "couldn't find remote ref" in done.errors:
            self.tip = None
            return {}
        if done.code:
            raise self.failure("reach", done)
        self.tip = self._must("rev-parse", "refs/theirs").text
        files = {}
        for row in self._must("ls-tree", "-r", "-l", "-z", self.tip).text.split("\0")[:-1]:
            facts, _, path = row.partition("\t")
            _, kind, blob, size = facts.split()
            if kind == "blob":
                files[path] = blob, int(size)
        return files

    def read(self, blobs: list[str]) -> list[bytes]:
        data = self._must("cat-file", "--batch=%(objectsize)", stdin="\n".join(blobs).encode()).data
        contents, at = [], 0
        for _ in blobs:
            start = data.index(b"\n", at) + 1
            at = start + int(data[at:start]) + 1
            contents.append(data[start : at - 1])
        return contents

    def push(self, files: dict[str, bytes], subject: str) -> GitResult:
        """One commit on the fetched tip. It fails if someone else pushed meanwhile."""

        def sized(data: bytes) -> bytes:
            return b"data %d\n%s\n" % (len(data), data)

        stream = [b"reset refs/ours\ncommit refs/ours\ncommitter kb <> %d +0000\n" % time.time()]
        stream += [sized(subject.encode()), f"from {self.tip}\n".encode() if self.tip else b""]
        stream += [f"M 100644 inline {path}\n".encode() + sized(data) for path, data in files.items()]
        self._must("fast-import", "--force", "--quiet", stdin=b"".join(stream))
        return self._git("push", "--quiet", "--", self._url, f"refs/ours:{self._ref}")

    def failure(self, verb: str, done: GitResult) -> RemoteUnreachable:
        refusal = re.search(r"\[remote rejected\].*\((.*)\)", done.errors)
        cause = refusal[1] if refusal else done.cause
        message = f"cannot {verb} {self._url}: {cause}. The notes wait here until the next `kb inbox sync`"
        return RemoteUnreachable(without_password(message))

    def _must(self, *arguments: str, stdin: bytes = b"") -> GitResult:
        if (done := self._git(*arguments, stdin=stdin)).code:
            raise self.failure("sync with", done)
        return done

    def _git(self, *arguments: str, stdin: bytes = b"") -> GitResult:
        variables = {name: value for name, value in os.environ.items() if name.startswith(_FOR_TRANSPORT)}
        return run_git(
            self._folder,
            *("--bare", "-c", "gc.auto=0", "-c", "maintenance.auto=false", *arguments),
            stdin=stdin,
            timeout=self._deadline - time.monotonic(),
            GIT_ALLOW_PROTOCOL=_PROTOCOLS,
            **variables,
        )
