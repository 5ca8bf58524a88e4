"""Messages and communication."""
