"""Search by meaning: passage embeddings from a local model. Needs the `deep` extra."""
