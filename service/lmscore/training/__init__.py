"""From a request to /train to a published version."""
