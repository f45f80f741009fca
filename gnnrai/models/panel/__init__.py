"""A few markers in one locked formula."""
