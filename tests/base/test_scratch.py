import os
import subprocess
import sys
import tempfile

from kb import Wiki
from kb.base.scratch import scratch_folder

from support import write_files

KILLED = """
import os
from kb.base.scratch import scratch_folder
with scratch_folder("run") as folder:
    os.mkdir(folder + "/bin")
    os.kill(os.getpid(), 9)
"""


def test_a_killed_kbs_folder_goes_and_a_live_one_stays(home, make_wiki, remote, monkeypatch):
    make_wiki({"a.md": "A.\n"})
    temp = write_files(home / "tmp", {"kb-run-mine/notes.txt": "The user's own."})
    monkeypatch.setattr(tempfile, "tempdir", str(temp))
    with scratch_folder("sync") as live:
        os.mkdir(f"{live}/objects")
        for later_work in (lambda: Wiki().sync_notes(remote), Wiki().intake):
            subprocess.run([sys.executable, "-c", KILLED])
            assert len(os.listdir(temp)) == 3
            later_work()
            assert sorted(os.listdir(temp)) == ["kb-run-mine", os.path.basename(live)]
