"""Names the site's folders, and the marker texts by which generated files are told from the user's own."""

SITE_FOLDER = "evidence"
# In a folder, this file says that the generator wrote it and may replace it.
SITE_MARKER = "generated-by-evidence-site.txt"
# The same for the page beside that folder, and for the one-file export. Both stand near the file's end.
FRONT_PAGE_MARK = '<meta name="generator" content="evidence-site">'
EXPORT_MARK = "by evidence-site. This file has no script, and loads nothing."
# A release's zip ends with it, as its comment.
RELEASE_MARK = "A release's evidence, frozen by evidence-site."

TEMPLATES, STATIC, CONTENT = "site/templates", "site/static", "site/content"
