"""What the fleet writes on the desk."""
