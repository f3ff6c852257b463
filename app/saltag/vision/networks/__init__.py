"""Neural networks: fetching publishers' weights, preparing them and running them."""

import os

# Both libraries read their switch when they are imported, which only this package does.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
