"""What `facelatch bench` measures."""
