"""Commands that start the fleet's processes, and those of the gateway's own machine."""
