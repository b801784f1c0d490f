"""Terminal, JSON, tables, LaTeX and plots."""
