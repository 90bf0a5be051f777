- id: webcrawler-check
  name: Check the links in Markdown
  description: Finds dead links, anchors and images in the Markdown files that git tracks.
  language: python
  entry: python -P -m webcrawler.cli.hook
  pass_filenames: false
  always_run: true
