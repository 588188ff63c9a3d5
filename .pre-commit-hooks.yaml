- id: evidence-site-check
  name: Check the claims and the subject index
  description: Fails if a claim names a test or path that is not there, or the subject index is out of date.
  entry: evidence-site generate site --check
  language: python
  # Deleting or renaming any file can break a claim.
  always_run: true
  pass_filenames: false
