"""Sets a store's results as a test needs them, whatever the stand-in model would have said."""

from afcs_store.db.core.reconcile import changing


def change(store, sql):
    """Write to the first document's rows, and reconcile it."""
    with store.database.begin() as connection, changing(connection, [1]):
        connection.exec_driver_sql(sql)
