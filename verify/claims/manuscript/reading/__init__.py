"""From files to sections of prose and displays. TeX is parsed, never run."""
