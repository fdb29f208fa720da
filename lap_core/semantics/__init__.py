"""From sentences and embeddings to Ψ, scores and events."""
