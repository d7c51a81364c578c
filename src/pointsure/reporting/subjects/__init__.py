"""One module for each subject. It turns what the summaries hold into parts of a document.

A subject may give the ``answer``, any ``sections``, and the ``fields`` that its pictures need.
``contents`` lists them.
"""
