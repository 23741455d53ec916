"""Dense flow between two images: warping, carrying, checking and drawing."""
