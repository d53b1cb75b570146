"""Where models are kept: a store of bytes, versions on top of it, and a local cache."""
