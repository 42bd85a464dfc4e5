"""The words for a status that set a page aside."""

# A page with one of these is replaced or put away. With the others too, what it says does not hold now.
OUTDATED = set("archived deprecated obsolete replaced retired superceded superseded".split())
NOT_IN_FORCE = OUTDATED.union(
    """abandoned canceled cancelled closed dead decommissioned discontinued draft dropped idea inactive
    planned proposed rejected reversed reverted sunset withdrawn""".split()
)
