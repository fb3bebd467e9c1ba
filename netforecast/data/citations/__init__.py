"""Citation histories, their reader and their simulator."""
