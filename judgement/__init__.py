"""From a case's text to a verdict and a briefing. `judge` is the way in."""
