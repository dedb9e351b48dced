"""From a user's file of questions to cases.

`reading` takes these steps: `files.tables` gives the file's rows, `headers` finds the header,
`columns` finds the `Layout`, `rows` gathers each row's fields, and `cases` makes a case of them.
Where the header's names leave the layout open, `guessing` makes flags from the columns' `contents`.

- A *field* is a part of a case that a column may hold, such as "prompt" or "expected".
- A *place* is a column's index, from 0.
- The *flags* are what the user has said of the layout, on the command line or on the page. Their
  keys are those of `layout.FLAGS`.
"""
