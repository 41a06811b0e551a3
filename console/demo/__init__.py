"""The demo, the drill and the practice desk's command."""
