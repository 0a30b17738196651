"""The board's dev runs, written into a dev-only copy and read from it, so that CI can compare with them."""
