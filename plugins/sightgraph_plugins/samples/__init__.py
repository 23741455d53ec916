"""Sample photos, and small collections made from them."""
