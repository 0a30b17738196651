"""How far annotators agree, in a task or in a file."""
