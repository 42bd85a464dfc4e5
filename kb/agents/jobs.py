"""What is run unattended, and how to start this very kb from a bare environment."""

import os
import shutil
import sys
from typing import NamedTuple

import kb
from kb.base.places import cache_home, config_home, data_home, is_under, real_folder
from kb.errors import KbError


class Time(NamedTuple):
    hour: int
    minute: int
    weekday: int | None = None  # 1 is Monday; None is every day


class Job(NamedTuple):
    name: str
    arguments: list[str]
    time: Time | None  # None runs all the time


SCHEDULED = [Job("intake", ["intake"], Time(6, 40)), Job("harvest", ["harvest", "--save"], Time(9, 0, 1))]
WATCH = Job("watch", ["watch"], None)
# Before the intake, so that the morning's card and sync have what they queued.
RUNS = {
    playbook: Job(f"run-{playbook}", ["run", playbook], time)
    for playbook, time in (("fact-check", Time(3, 10)), ("ingest", Time(5, 10)))
}


class Runner(NamedTuple):
    """How another program starts a kb: this one, or the one that made a set-up."""

    launcher: list[str]
    variables: dict[str, str]  # for a program that has the user's environment
    environment: dict[str, str]  # for one that has none

    def command(self, root: str, arguments: list[str]) -> list[str]:
        return [*self.launcher, "--wiki", root, *arguments]

    def finding(self, program: str, variables: list[str]) -> "Runner":
        """With these of today's variables, and a PATH that has the program and node, which runs most."""
        folders = self.environment["PATH"].split(":")
        search = ":".join([*folders, os.environ.get("PATH", "")])
        if not shutil.which(program, path=search):
            raise KbError(
                f"`{program}` is not on PATH, so a scheduled run could not start it. Install it first"
            )
        found = filter(None, (shutil.which(name, path=search) for name in (program, "node")))
        path = ":".join(
            dict.fromkeys([*folders, *(os.path.dirname(os.path.abspath(file)) for file in found)])
        )
        own = {name: os.environ[name] for name in variables if os.environ.get(name)}
        environment = own | self.environment | {"PATH": path}
        return self._replace(
            environment={name: require_printable(value) for name, value in environment.items()}
        )


def this_runner() -> Runner:
    return Runner(launcher(), _folder_variables(), _environment())


def launcher() -> list[str]:
    """-P keeps a `kb` folder in the working directory from standing in for the package."""
    return [require_printable(sys.executable), "-P", "-m", "kb"]


def _folder_variables() -> dict[str, str]:
    """What makes another process use the same code, cache, inbox and settings as this one."""
    variables = {
        "XDG_CACHE_HOME": os.path.dirname(cache_home()),
        "XDG_CONFIG_HOME": config_home(),
        "XDG_DATA_HOME": os.path.dirname(data_home()),
    }
    if os.environ.get("HF_HOME"):
        variables["HF_HOME"] = os.path.abspath(os.environ["HF_HOME"])
    searched = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(":") if path]
    if os.path.dirname(os.path.dirname(kb.__file__)) in searched:
        variables["PYTHONPATH"] = ":".join(searched)
    return {name: require_printable(value) for name, value in variables.items()}


def _environment() -> dict[str, str]:
    git_folder = os.path.dirname(os.path.abspath(shutil.which("git") or "/usr/bin/git"))
    return {
        "HOME": require_printable(os.path.expanduser("~")),
        "PATH": require_printable(":".join(dict.fromkeys([git_folder, "/usr/bin", "/bin"]))),
        **_folder_variables(),
    }


def require_printable(path: str) -> str:
    """A line break cannot be quoted in a crontab, nor a stray byte in TOML or a plist."""
    if any(char < " " or char == "\x7f" or "\ud800" <= char <= "\udfff" for char in path):
        raise KbError(f"{path!r} has a control character or is not UTF-8. Rename it and try again")
    return path


def access_warning(root: str) -> list[str]:
    """For macOS, where a job that may not read a folder is refused without anyone being asked."""
    guarded = ("Documents", "Desktop", "Downloads", "Library/Mobile Documents", "Library/CloudStorage")
    if not any(is_under(root, folder) for folder in ("/Volumes", *(real_folder(f"~/{f}") for f in guarded))):
        return []
    return [
        "On macOS a scheduled job needs your leave to read ~/Documents, iCloud and the like, where this wiki "
        f"is. Add {os.path.realpath(sys.executable)} (for cron, /usr/sbin/cron) under System Settings > "
        "Privacy & Security > Full Disk Access. `kb status` shows whether the next intake worked."
    ]
