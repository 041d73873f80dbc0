"""Clinical entities from Chinese medical notes."""
