"""The words for a status, and what each says of its subject."""

# Each set of synonyms, with the stages of a life that it may mean. Others, such as "draft", tell of the
# page as often as of its subject.
_SYNONYMS = {
    "proposed, idea, under review": "proposed",
    "planned, not started": "proposed agreed",
    "accepted, approved, adopted": "agreed going paused done",
    "active, ongoing, in progress, in development, maintained": "going",
    "live, in production, in use, running, operational, deployed": "going done",
    "maintenance, in maintenance, in maintenance mode": "going paused done",
    "shipped, launched, released": "going paused done ended",
    "paused, on hold, suspended": "paused",
    "inactive, dormant, shelved, unmaintained": "paused ended",
    "done, complete, completed, finished": "done ended",
    "archived, retired, decommissioned, deprecated, obsolete, discontinued, sunset, shut down, dead": "ended",
    "superseded, superceded, replaced, abandoned, cancelled, canceled, rejected, withdrawn": "ended",
}
STAGES = {
    word: frozenset(stages.split()) for synonyms, stages in _SYNONYMS.items() for word in synonyms.split(", ")
}
# A page with one of these is replaced or put away. With the others too, what it says does not hold now.
OUTDATED = set("archived deprecated obsolete replaced retired superceded superseded".split())
NOT_IN_FORCE = {word for word, stages in STAGES.items() if stages <= {"proposed", "agreed", "ended"}}.union(
    "closed draft dropped inactive reversed reverted".split()
)
