"""What travels with a checkpoint. Flat, and free of imports from the rest of the package."""
