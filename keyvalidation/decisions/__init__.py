"""Every decision by a maintainer: at a desk, in bulk or from a file, and taking one back."""
