"""Alembic's entry point. It runs inside the transaction that `store.schema.migrate` is given."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
