"""Tables, views, the queue and the embedded server. All SQL is here."""
