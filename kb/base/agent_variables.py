"""The variables by which kb knows that an agent runs it."""

AGENT_FOLDER = "KB_AGENT"  # set-up puts it among the agent's variables, where its settings have any
# What agents set for their commands themselves. Claude Code's is left out: an IDE's terminal has it too.
MARKS = {"codex": "CODEX_THREAD_ID", "gemini": "GEMINI_CLI", "cursor": "CURSOR_AGENT", "opencode": "OPENCODE"}
AGENT_VARIABLES = (AGENT_FOLDER, *MARKS.values())
