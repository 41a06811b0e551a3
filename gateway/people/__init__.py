"""The operators whom the gateway knows."""
