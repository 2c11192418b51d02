"""Many matches, and the ratings that they give."""
