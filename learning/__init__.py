"""From closed cases and articles to the router, similar cases and knowledge."""
