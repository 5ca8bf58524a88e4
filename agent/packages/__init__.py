"""Finding, switching and installing extensions, skills, prompts and themes."""
