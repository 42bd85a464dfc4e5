"""`kb lint`: the ways in which a wiki rots. Precision comes first: a rule that is unsure says nothing."""
