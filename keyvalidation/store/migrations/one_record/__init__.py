"""The parts of migration 0013. Like any migration, they never change once released."""
