"""Other tools' protocols. The core knows nothing of them."""
