"""What keeps a request from going ahead by itself."""
