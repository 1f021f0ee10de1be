"""Closed-book question answering: the questions, the grades and the figures."""
