"""What every write rests on: `reconcile`, the queue, pins, ledgers and totals."""
