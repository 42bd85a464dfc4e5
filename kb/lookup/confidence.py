def confidence_of(ranking, notes): return "medium"
