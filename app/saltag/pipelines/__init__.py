"""One module for each pipeline: which saliency, which vector and which vote."""
