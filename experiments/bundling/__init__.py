"""What the bundled model learns from, beside IMDB's labelled reviews.

A language model wrote and labelled the two tables here. `validation.tsv` helps to choose settings and the epoch.
`negation.tsv` is a test, and is scored only once the model is fixed.
"""
