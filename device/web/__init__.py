"""The owner's page and the JSON API."""
