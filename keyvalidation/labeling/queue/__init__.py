"""Giving rows to annotators, and storing the labels that they send back."""
