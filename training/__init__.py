"""Makes the offline engine's weights from labelled tickets. No worker imports this."""
