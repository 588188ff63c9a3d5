"""Imports requirements that are kept in a spreadsheet or another tool as claims."""
