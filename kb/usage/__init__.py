"""Whether and how the wiki is used: a local log of lookups, and what can be learnt from it."""
