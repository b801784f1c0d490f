"""The claims of the paper and the lecture, by section."""
