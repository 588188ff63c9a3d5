"""Helps a project to start using evidence-site: it writes the first files, and drafts and imports claims."""
