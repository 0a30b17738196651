"""Tool calls: finding them in a reply or a transcript, and comparing them with those expected."""
