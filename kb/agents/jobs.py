"""What is run unattended, and how to start this very kb from a bare environment."""

import datetime
import os
import shutil
import sys
from dataclasses import dataclass, replace

import kb
from kb.base.places import cache_home, config_home, data_home, is_under, model_variables, real_folder
from kb.errors import KbError

_PROGRAMS = ("git", "gpg", "git-lfs")  # git starts the others, to sign a commit or filter a file
_USUAL_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin")  # Homebrew has the first two


@dataclass(frozen=True)
class Job:
    name: str
    arguments: list[str]
    time: datetime.time | None  # None runs all the time
    is_weekly: bool = False  # on Mondays


SCHEDULED = [
    Job("intake", ["intake"], datetime.time(6, 40)),
    Job("harvest", ["harvest", "--save"], datetime.time(9), is_weekly=True),
]
WATCH = Job("watch", ["watch"], None)
# Before the intake, so that the morning's card and sync have what they queued.
RUNS = {
    "fact-check": Job("run-fact-check", ["run", "fact-check", "--wait"], datetime.time(3, 10)),
    "ingest": Job("run-ingest", ["run", "ingest", "--wait"], datetime.time(5, 10)),
}


@dataclass(frozen=True)
class Runner:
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
        folders += _folders_of((program, "node"), search)
        own = {name: os.environ[name] for name in variables if os.environ.get(name)}
        environment = own | self.environment | {"PATH": ":".join(dict.fromkeys(folders))}
        return replace(self, environment=_printable(environment))


def this_runner() -> Runner:
    return Runner(launcher(), _folder_variables(), _environment())


def launcher() -> list[str]:
    """-P keeps a `kb` folder in the working directory from hiding the package."""
    return [require_printable(sys.executable), "-P", "-m", "kb"]


def _folder_variables() -> dict[str, str]:
    """What makes another process use the same code, cache, inbox and settings as this one."""
    variables = {
        "XDG_CACHE_HOME": os.path.dirname(cache_home()),
        "XDG_CONFIG_HOME": config_home(),
        "XDG_DATA_HOME": os.path.dirname(data_home()),
    }
    variables |= model_variables()
    searched = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(":") if path]
    if os.path.dirname(os.path.dirname(kb.__file__)) in searched:
        variables["PYTHONPATH"] = ":".join(searched)
    return _printable(variables)


def _environment() -> dict[str, str]:
    return {
        "HOME": require_printable(os.path.expanduser("~")),
        "PATH": require_printable(":".join(dict.fromkeys([*_folders_of(_PROGRAMS), *_USUAL_FOLDERS]))),
        **_folder_variables(),
    }


def _folders_of(programs: tuple[str, ...], search: str | None = None) -> list[str]:
    """Of those that are found there, or on PATH."""
    files = filter(None, (shutil.which(name, path=search) for name in programs))
    return [os.path.dirname(os.path.abspath(file)) for file in files]


def _printable(variables: dict[str, str]) -> dict[str, str]:
    return {name: require_printable(value) for name, value in variables.items()}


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
        "On macOS a scheduled job needs your permission to read ~/Documents, iCloud and the like, where "
        f"this wiki is. Add {os.path.realpath(sys.executable)} (for cron, /usr/sbin/cron) under System "
        "Settings > Privacy & Security > Full Disk Access. `kb status` shows whether the next intake worked."
    ]
