"""A wiki whose ranks can be told by eye, and eval sets for it."""

import json

TUNING = "evals/kb-retrieval.json"
HELD_OUT = "evals/kb-retrieval-heldout.json"

PAGES = {
    "ops/Deploy Guide.md": "---\naliases: [shipping]\n---\n# Deploying\n\nHow releases go out.\n\n"
    "## The `undo` *command*\n\nRollback restores the previous build.\n\n"
    "## Canary\n\nOne percent goes first.\n",
    "otters.md": "# Otters\n\nThey float in kelp, holding hands. Kelp, kelp, kelp.\n",
    "urchins.md": "# Urchins\n\nThey graze on many things along the rocky floor, and kelp is one of them.\n",
    "bread.md": "# Bread\n\nSourdough needs a starter.\n",
}
FIRST = {"query": "sourdough starter", "expect": ["bread"], "kind": "keywords"}
SECOND = {"query": "kelp", "expect": ["urchins"], "kind": "keywords"}
MISS = {"query": "xylophone zeppelin", "expect": ["otters"], "kind": "paraphrase"}


def lookups(*entries, **fields):
    return json.dumps({**fields, "lookups": entries})
