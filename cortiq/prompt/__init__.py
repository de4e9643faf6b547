"""What a model is told, masked if need be, and how its reply is read."""
